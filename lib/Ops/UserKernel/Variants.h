// Searches a spec's parameters, with the loop that tunes GEMMs.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_LIB_OPS_USERKERNEL_VARIANTS_H
#define WAVETUNE_LIB_OPS_USERKERNEL_VARIANTS_H

#include "wavetune/Ops/UserKernel/Sweep.h"

namespace wavetune {

/// A point of the spec's space, with waves per EU for each kernel.
struct Variant {
  size_t point = 0;
  std::vector<std::optional<WavesPerEu>> pairs;

  auto operator<=>(const Variant &) const = default;
};

/// What a search builds and runs.
class Variants {
public:
  virtual ~Variants() = default;

  /// A reply's one blob is equal for two variants only if they do the same
  /// work.
  virtual CompilePool::Pending build(const Variant &variant) = 0;
  /// For one that has been built. Its first sample on a workload checks its
  /// output.
  virtual Expected<Sample> sample(const Variant &variant, size_t workload) = 0;
  /// Adds what the build of `variant` has shown of a kernel, if there was one.
  virtual void describe(const Variant &, size_t /*kernel*/,
                        SweepOutcome &) const {}

  /// For each kernel, its entry as far as it is known beforehand.
  std::vector<KernelEntry> entries;
  /// For each kernel, the pairs to try besides none.
  std::vector<std::vector<WavesPerEu>> pairs;
  std::vector<std::string> workloads, units;
  /// All else that a cost depends on.
  std::string context;
  /// Whether there is one build at a time, which each sample needs to be in
  /// place.
  bool buildsInPlace = false;
  /// How long the latest such build took.
  std::chrono::steady_clock::duration buildTime = {};
};

/// Returns a result for each of `variants.entries`.
Expected<std::vector<SweptKernel>> searchVariants(const SweepSpec &spec,
                                                  const SweepOptions &options,
                                                  Variants &variants);

} // namespace wavetune

#endif // WAVETUNE_LIB_OPS_USERKERNEL_VARIANTS_H
