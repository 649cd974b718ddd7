// The YAML file that describes a sweep of waves per EU.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_FORMATS_SWEEPSPEC_H
#define WAVETUNE_FORMATS_SWEEPSPEC_H

#include "wavetune/Support/Error.h"

#include <array>
#include <optional>
#include <variant>
#include <vector>

namespace wavetune {

/// Where something stands in a spec, as "file:line", for messages.
using SpecPlace = std::string;

enum class ScalarType : uint8_t {
  I8,
  U8,
  I16,
  U16,
  I32,
  U32,
  I64,
  U64,
  F16,
  BF16,
  F32,
  F64
};

struct ScalarArgument {
  ScalarType type;
  /// Its bytes, in the low end.
  uint64_t bits = 0;
};

struct BufferArgument {
  enum Fill : uint8_t { Zero, Random, File };
  ScalarType type;
  int64_t count = 0;
  Fill fill = Zero;
  /// For `Random`.
  double low = 0, high = 1;
  /// For `File`: an absolute path to a `.npy` file of this type and count.
  std::string file;
  /// Replaces the tolerance that repeated runs of the baseline suggest.
  std::optional<double> tolerance;
};

struct KernelArgument {
  SpecPlace place;
  std::string name;
  std::variant<ScalarArgument, BufferArgument> value;
};

struct KernelWorkload {
  SpecPlace place;
  std::string name;
  /// In blocks, and in threads.
  std::array<uint32_t, 3> grid = {1, 1, 1}, block = {1, 1, 1};
  int64_t dynamicLdsBytes = 0;
  std::vector<KernelArgument> arguments;
};

struct KernelSpec {
  SpecPlace place;
  /// A symbol, a demangled name, or a glob.
  std::string name;
  /// The user's word for the largest block that it is ever launched with.
  std::optional<int> maxThreads;
  /// The pairs to try, as written; empty for all.
  std::vector<std::string> candidates;
  /// Kernel mode only.
  std::vector<KernelWorkload> workloads;
};

/// A shell line as written, or a list of words that needs no shell.
using SpecCommand = std::variant<std::string, std::vector<std::string>>;

struct ApplicationWorkload {
  SpecPlace place;
  std::string name;
  SpecCommand run;
  /// Gets the run's output on its standard input.
  std::optional<SpecCommand> check;
  /// A regular expression whose first group is the figure; empty for wall time.
  std::string figure;
  bool higherIsBetter = false;
};

struct ApplicationSpec {
  std::optional<SpecCommand> build;
  /// The built code object, or a file that holds it, as evidence where there is
  /// no receipt.
  std::string codeObject;
  /// Where each candidate is exported before a build, if anywhere.
  std::string header, json;
  std::vector<ApplicationWorkload> workloads;
};

struct SourceSpec {
  /// HIP, LLVM IR or MLIR, by its extension.
  std::string file;
  /// For HIP: the user's compiler, and its flags.
  std::string compiler;
  std::vector<std::string> flags;
};

/// Paths are absolute; the file gives them relative to its own `directory`.
struct SweepSpec {
  std::string path, directory;
  /// Empty for the device's.
  std::string target;
  double tolerance = 0.01;
  /// The most samples of one candidate on one workload.
  std::optional<int> maxRounds;
  /// For one command or one launch.
  std::optional<double> timeoutSeconds;
  std::vector<KernelSpec> kernels;
  std::variant<SourceSpec, ApplicationSpec> mode;
};

Expected<SweepSpec> readSweepSpec(StringRef path);

} // namespace wavetune

#endif // WAVETUNE_FORMATS_SWEEPSPEC_H
