// The hardware counters that rocprofiler-compute and rocprofv3 record.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_FORMATS_COUNTERS_H
#define WAVETUNE_FORMATS_COUNTERS_H

#include "wavetune/Support/Error.h"

#include <array>
#include <optional>

namespace wavetune {

enum Counter : uint8_t {
  /// Summed over the XCDs.
  ActiveCycles,
  ValuCycles,
  MfmaCycles,
  /// The resident waves, summed over all cycles.
  WaveCycles,
  /// rocprofv3 derives the rest itself.
  MeanWavesPerCu,
  ValuPercent,
  MfmaPercent,
  /// Of 32 waves on each CU.
  OccupancyPercent,
  NumCounters
};

StringRef counterName(Counter counter);

/// What one wave or block of a kernel holds, where the file says.
struct KernelResources {
  std::optional<int> vgprs, agprs, sgprs, ldsBytes, threads;

  auto operator<=>(const KernelResources &) const = default;
};

struct Dispatch {
  StringRef kernel;
  /// The GPU, as the file spells it: `4`, `Agent 1`, `GPU 0` or nothing.
  StringRef agent;
  KernelResources resources;
  std::array<std::optional<double>, NumCounters> counters;
};

/// Calls `visit` with each dispatch of a file that has a row for each dispatch,
/// or a row for each counter of a dispatch, in any order. Several files
/// are passes of one run, whose dispatches are joined by their ids.
Error forEachDispatch(ArrayRef<std::string> paths,
                      llvm::function_ref<Error(const Dispatch &)> visit);

} // namespace wavetune

#endif // WAVETUNE_FORMATS_COUNTERS_H
