// Variants of kernels that our runner launches.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_LIB_OPS_USERKERNEL_LAUNCHEDVARIANTS_H
#define WAVETUNE_LIB_OPS_USERKERNEL_LAUNCHEDVARIANTS_H

#include "SweepSubject.h"
#include "Variants.h"

namespace wavetune {

class LaunchedVariants : public Variants {
public:
  LaunchedVariants(const SweepSpec &spec, const SweepOptions &options)
      : spec(spec), options(options), processor(*options.target.processor()) {}

  CompilePool::Pending build(const Variant &variant) final;
  Expected<Sample> sample(const Variant &variant, size_t workload) final;
  void describe(const Variant &variant, size_t kernel,
                SweepOutcome &outcome) const final;

protected:
  struct Compiled {
    /// With their code: those of the first kernel, then of the second, and so
    /// on.
    std::vector<KernelWorkload> launches;
    /// One of each for every kernel. A pair is absent if it had no effect.
    std::vector<KernelFacts> facts;
    std::vector<std::optional<WavesPerEu>> pairs;
  };
  /// Gives the builds that a variant needs.
  virtual std::vector<CompilePool::Pending> submit(const Variant &variant) = 0;
  /// An error is the variant's own.
  virtual Expected<Compiled> finish(const Variant &variant,
                                    std::vector<Message> replies) = 0;

  /// A pair of each occupancy, unless the spec names its own.
  Expected<std::vector<WavesPerEu>> pairsOf(const KernelSpec &kernel) const;
  std::vector<KernelWorkload> workloadsAt(const KernelSpec &kernel,
                                          size_t point) const;
  /// Adds an entry and its workloads.
  void addKernel(const KernelSpec &kernel, KernelEntry entry,
                 std::vector<WavesPerEu> toTry, bool isOneOfSeveral);
  /// Builds the baseline, whose outputs all others must have, and searches.
  Expected<std::vector<SweptKernel>> search();

  const SweepSpec &spec;
  const SweepOptions &options;
  const Processor &processor;

private:
  std::map<Variant, Compiled> compiled;
  /// As the runner numbers them.
  std::map<Variant, size_t> numbers;
};

/// One search serves all the kernels, since they share the macros.
Expected<std::vector<SweptKernel>> sweepMacros(const SweepSpec &spec,
                                               const SweepOptions &options,
                                               SourceBuild &source,
                                               ArrayRef<Subject> subjects);

Expected<std::vector<SweptKernel>> sweepTriton(const SweepSpec &spec,
                                               const SweepOptions &options);

} // namespace wavetune

#endif // WAVETUNE_LIB_OPS_USERKERNEL_LAUNCHEDVARIANTS_H
