// Sweeps a spec's kernels on a device, and stores the result.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_DRIVER_SWEEPRUN_H
#define WAVETUNE_DRIVER_SWEEPRUN_H

#include "wavetune/Driver/Results.h"
#include "wavetune/Ops/UserKernel/Sweep.h"

namespace wavetune {

struct SweepRequest {
  std::string spec, device;
  /// Replaces the spec's.
  std::optional<Target> target;
  std::string database;
  bool dryRun = false;
  std::optional<int64_t> budget = std::nullopt;
  uint64_t seed = 0;
  std::optional<TimeLimit> limit = std::nullopt;
  bool retune = false;
};

/// The points of `space` from `first` on, which a dry run has not built.
struct UnbuiltPoints {
  std::string kernel, target;
  const ParameterSpace *space;
  size_t first;
};

using ShowSweep =
    llvm::function_ref<Error(ArrayRef<Row>, ArrayRef<UnbuiltPoints>)>;
Error sweepAndStore(const SweepRequest &request, ShowSweep show);

/// Says on standard error which pairs collapsed or were dropped.
void reportPairs(const SweptKernel &kernel);

/// A row for each outcome. `runtime` says what timed them.
std::vector<Row> sweepRows(ArrayRef<SweptKernel> kernels, const Target &target,
                           StringRef runtime);

} // namespace wavetune

#endif // WAVETUNE_DRIVER_SWEEPRUN_H
