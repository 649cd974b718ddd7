// GEMMs as a static library, with its header, CMake package and manifest.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_EXPORT_EXPORT_H
#define WAVETUNE_EXPORT_EXPORT_H

#include "wavetune/Ops/Gemm/Space.h"

#include "llvm/Support/JSON.h"

#include <optional>
#include <string>
#include <vector>

namespace wavetune {

/// One problem, compiled for one target.
struct ExportedKernel {
  static Expected<ExportedKernel> compile(const GemmProblem &problem,
                                          const GemmParams &params,
                                          const Target &target,
                                          StringRef match);
  /// Leaves out a host's `binary`, which only `Export::files` needs.
  static Expected<ExportedKernel> compileToLink(const GemmProblem &problem,
                                                const GemmParams &params,
                                                const Target &target,
                                                StringRef match);

  std::string params, match;
  LaunchPlan plan;
  /// An AMD code object, or a shared library for the host.
  std::string binary;
  /// On a host, the same code as an object file, and its name there.
  std::string object, objectSymbol;
  /// What it needs of a CPU beyond the ISA, or null.
  const HostExtension *extension = nullptr;
};

struct ExportedBucket {
  GemmProblem problem;
  /// One for each target, absent where the problem cannot run.
  std::vector<std::optional<ExportedKernel>> kernels;
};

struct ExportedFunction {
  /// The largest over the buckets and targets.
  int64_t workspaceBytes() const;

  GemmProblem problem;
  /// For each of `bucketsOf` the problem.
  std::vector<ExportedBucket> buckets;
};

/// A launch as JSON, for the manifest and for `compile`.
llvm::json::Object describeLaunch(const Launch &launch);

struct ExportedFile {
  /// Relative to the export's directory.
  std::string path;
  std::string content;
};

struct Export {
  /// Fails on a `name` that is no C identifier, and on targets that a running
  /// program could not tell apart. A repeated target counts once.
  static Expected<Export> create(StringRef name, ArrayRef<Target> targets);

  /// The same export always gives the same bytes. It must have a function.
  Expected<std::vector<ExportedFile>> files() const;

  /// The functions as a shared library for this machine alone. It takes HIP
  /// from the process that loads it.
  Expected<std::string> sharedLibrary() const;

  std::string functionName(const GemmProblem &problem) const {
    return name + "_" + problem.symbol();
  }
  std::string headerFile() const { return name + ".h"; }
  std::string libraryFile() const { return "lib" + name + ".a"; }
  std::string manifestFile() const { return name + ".json"; }
  bool isHost() const { return targets.front().isHost(); }

  std::string name;
  /// Hosts go from the widest instruction set to the narrowest.
  std::vector<Target> targets;
  std::vector<ExportedFunction> functions;
};

} // namespace wavetune

#endif // WAVETUNE_EXPORT_EXPORT_H
