// Builds a user's source file, as it is or with attributes on its kernels.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_LIB_OPS_USERKERNEL_SOURCEBUILD_H
#define WAVETUNE_LIB_OPS_USERKERNEL_SOURCEBUILD_H

#include "HipCompiler.h"
#include "wavetune/Target/WavesPerEu.h"
#include "wavetune/Tuner/CompilePool.h"

#include "llvm/ADT/StringMap.h"

namespace wavetune {

/// What to change of one kernel.
struct KernelEdit {
  std::string symbol;
  WavesPerEu wavesPerEu;
  /// Replaces its bound on the block size.
  std::optional<KernelBounds> bounds;
};

struct BuiltSource {
  /// Before and after linking. Only the first is free of addresses, which move
  /// when another kernel of the file grows.
  std::string object, code;
  std::string failure;
};

/// With `words`, the step runs that command on `input`.
Message sweepRequest(StringRef step, StringRef directory, const Target &target,
                     const Words &words, std::string input);

class SourceBuild {
public:
  /// Turns the source into LLVM IR, at the baseline. `spec` must be in kernel
  /// mode.
  static Expected<SourceBuild> open(const SweepSpec &spec, const Target &target,
                                    CompilePool &pool);

  /// It may be the IR of another LLVM than ours.
  StringRef ir() const { return text; }
  StringRef compilerVersion() const { return hip.version; }

  /// With no `macros`, it builds the baseline.
  CompilePool::Pending submit(ArrayRef<KernelEdit> edits,
                              const ParameterValues &macros = {});
  static Expected<BuiltSource> await(CompilePool::Pending &pending);

  /// For HIP, the source as its compiler builds it in one step.
  std::optional<CompilePool::Pending> whole;
  /// For MLIR, by symbol.
  llvm::StringMap<std::string> mlirFingerprints;

private:
  SourceBuild(const SweepSpec &spec, Target target, CompilePool &pool)
      : directory(spec.directory), target(std::move(target)), pool(&pool) {}

  CompilePool::Pending request(StringRef step, const Words &words,
                               std::string input = "") {
    return pool->submit(
        sweepRequest(step, directory, target, words, std::move(input)));
  }

  std::string directory;
  Target target;
  CompilePool *pool;
  HipCompiler hip;
  std::string text;
};

} // namespace wavetune

#endif // WAVETUNE_LIB_OPS_USERKERNEL_SOURCEBUILD_H
