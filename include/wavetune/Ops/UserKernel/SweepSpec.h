// The YAML file that describes a sweep of waves per EU.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_OPS_USERKERNEL_SWEEPSPEC_H
#define WAVETUNE_OPS_USERKERNEL_SWEEPSPEC_H

#include "wavetune/Ops/UserKernel/LaunchSizes.h"
#include "wavetune/Ops/UserKernel/ParameterSpace.h"

#include <optional>
#include <variant>
#include <vector>

namespace wavetune {

struct KernelSpec {
  SpecPlace place;
  /// A symbol, a demangled name, or a glob.
  std::string name;
  /// The user's word for the largest block that it is ever launched with.
  std::optional<int> maxThreads;
  /// The pairs to try, as written; empty for all.
  std::vector<std::string> candidates;
  bool sweepsWaves = true;
  /// Kernel mode only; at the baseline.
  std::vector<KernelWorkload> workloads;
  /// For each of those.
  std::vector<std::vector<LaunchSize>> sizes;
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
  bool isTriton() const { return StringRef(file).ends_with_insensitive(".py"); }

  /// HIP, Triton, LLVM IR or MLIR, by its extension.
  std::string file;
  /// For HIP, the user's compiler and its flags; for Triton, the user's Python.
  std::string compiler;
  std::vector<std::string> flags;
};

/// Paths are absolute; the file gives them relative to its own `directory`.
struct SweepSpec {
  ParameterUse parameterUse() const;

  std::string path, directory;
  /// What an application's parameters are stored under.
  std::string name;
  ParameterSpace space;
  /// How many points met the constraints but cannot be launched, and why the
  /// first.
  size_t unlaunchable = 0;
  std::string whyUnlaunchable;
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

/// Splits at spaces outside quotes.
std::vector<std::string> splitWords(StringRef line);

/// The `compiler` of a source that names none.
std::string usualCompiler(const SourceSpec &source);

Expected<SweepSpec> readSweepSpec(StringRef path);

} // namespace wavetune

#endif // WAVETUNE_OPS_USERKERNEL_SWEEPSPEC_H
