// The kernels of a source that a spec names, and their distinct outcomes.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_LIB_OPS_USERKERNEL_SWEEPSUBJECT_H
#define WAVETUNE_LIB_OPS_USERKERNEL_SWEEPSUBJECT_H

#include "SourceBuild.h"
#include "wavetune/Ops/UserKernel/Sweep.h"

#include "llvm/IR/Module.h"

namespace wavetune {

/// One kernel of the source, on its way to a `SweptKernel`.
struct Subject {
  const KernelSpec *spec;
  std::string symbol;
  /// The name that its entry is stored under.
  std::string key;
  std::string fingerprint;
  std::vector<KernelWorkload> workloads;
  /// Those that candidates are built with.
  KernelBounds bounds;
  /// Set if candidates get a tighter bound than the source has.
  std::optional<KernelBounds> tightened;
  /// The pairs that LLVM honours.
  std::vector<WavesPerEu> pairs;
  SweptKernel swept;
  /// One of each for every outcome; both are empty for a failure.
  std::vector<std::string> identities, codes;
};

/// Null if our LLVM cannot read `text`.
std::unique_ptr<llvm::Module> tryToParse(StringRef text,
                                         llvm::LLVMContext &context);

/// The name that a user would write, unless it fits another kernel too.
std::string ownName(StringRef symbol, ArrayRef<KernelFacts> all);

/// The facts of one kernel in `code`, with the occupancy that `workloads`
/// reach.
Expected<KernelFacts> factsOfLaunches(StringRef code, StringRef symbol,
                                      ArrayRef<KernelWorkload> workloads,
                                      const Processor &processor);

/// Each has its untuned outcome. Fails if the spec does not fit the source.
Expected<std::vector<Subject>> findSubjects(const SweepSpec &spec,
                                            const SweepOptions &options,
                                            const SourceBuild &source,
                                            const BuiltSource &untuned);

/// Adds an outcome for `built`, or adds `pair` to the one that equals it.
Error recordOutcome(Subject &subject, std::optional<WavesPerEu> pair,
                    const BuiltSource &built, const Processor &processor);

} // namespace wavetune

#endif // WAVETUNE_LIB_OPS_USERKERNEL_SWEEPSUBJECT_H
