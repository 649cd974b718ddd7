// Tunes waves per EU for the kernels of a spec.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_OPS_USERKERNEL_SWEEP_H
#define WAVETUNE_OPS_USERKERNEL_SWEEP_H

#include "wavetune/Database/KernelEntry.h"
#include "wavetune/MachineCode/CodeObject.h"
#include "wavetune/Ops/UserKernel/SweepJournal.h"
#include "wavetune/Runtime/Runner.h"
#include "wavetune/Tuner/CompilePool.h"
#include "wavetune/Tuner/TimeLimit.h"

namespace wavetune {

/// The pairs that compile to one kernel, descriptor included.
struct SweepOutcome {
  /// The pair that stands for them; absent for the untuned kernel.
  std::optional<WavesPerEu> wavesPerEu;
  std::vector<WavesPerEu> pairs;
  /// Absent where no code object was seen.
  std::optional<KernelFacts> facts;
  /// Why it did not build.
  std::string failure;
  ParameterValues parameters = {};
};

struct SweptKernel {
  std::string kernel;
  /// The first is the untuned kernel.
  std::vector<SweepOutcome> outcomes;
  /// The pairs that LLVM would drop, which stand in no outcome, and why.
  std::vector<WavesPerEu> dropped;
  std::optional<Dropped> whyDropped;
  std::vector<std::string> workloads;
  /// The unit of a cost, for each workload.
  std::vector<std::string> units;
  /// One candidate for each outcome; absent in a dry run.
  std::optional<GuardResult> result;
  /// What to store; absent in a dry run.
  std::optional<KernelEntry> entry;
  /// The value that the source gives it, if any is known.
  std::string own;
  /// Whether the outcomes are points of the spec's space. A dry run has built
  /// only the first of those.
  bool hasParameters = false;
};

struct SweepOptions {
  Target target;
  /// Null in a dry run, and for an application, which runs by itself.
  Runner *runner = nullptr;
  /// For a source. Its processes must call `answerSweepRequest`.
  CompilePool *pool = nullptr;
  /// Every sample goes through it, so only a dry run needs none.
  SweepJournal *journal = nullptr;
  /// The device whose lock an application's runs hold; empty for none.
  std::string deviceId;
  bool dryRun = false;
  /// The most outcomes of a kernel to time, besides the untuned one.
  std::optional<size_t> budget;
  std::optional<TimeLimit::Clock::time_point> deadline;
  uint64_t seed = 0;
  /// Whether stored trials only guide the search.
  bool retune = false;
  /// Where the trials of parameters are read and stored.
  std::string database;
  /// Entries that hold for the other kernels of an application. Under a budget,
  /// a stale one is timed first.
  std::vector<KernelEntry> stored;
  std::function<void(const llvm::Twine &)> report;
};

Expected<std::vector<SweptKernel>> sweepSource(const SweepSpec &spec,
                                               const SweepOptions &options);
Expected<std::vector<SweptKernel>>
sweepApplication(const SweepSpec &spec, const SweepOptions &options);

/// A spec to fill in for the kernels of `source`. An empty compiler is looked
/// for.
Expected<std::string> draftSpec(SourceSpec source, StringRef directory,
                                const Target &target, CompilePool &pool);

/// Adds the entries to the database at `path`, and says what builds will get.
Error storeSweep(StringRef path, ArrayRef<SweptKernel> kernels);

/// What a compile pool's process does for `sweepSource`.
bool isSweepRequest(const Message &request);
Expected<Message> answerSweepRequest(const Message &request);

} // namespace wavetune

#endif // WAVETUNE_OPS_USERKERNEL_SWEEP_H
