// Each kernel's utilisation and occupancy, from a profile's counters.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_REPORT_METRICS_H
#define WAVETUNE_REPORT_METRICS_H

#include "wavetune/Formats/Counters.h"
#include "wavetune/Report/ProfiledGpu.h"

namespace wavetune {

/// The occupancy that a kernel's resources allow.
struct OccupancyLimit {
  int wavesPerEu = 0;
  /// `wave slots`, `vgprs`, `sgprs`, `lds` or `block size`.
  StringRef cause;
  KernelResources resources;

  bool isByRegisters() const { return cause == "vgprs" || cause == "sgprs"; }
};

/// Nothing unless the VGPRs, the LDS and the block size are all known.
std::optional<OccupancyLimit> occupancyLimit(const Processor &processor,
                                             const KernelResources &resources);

/// Each figure is the mean of its values for single dispatches.
struct KernelMetrics {
  std::string kernel;
  ProfiledGpu gpu;
  int64_t dispatches = 0;
  /// In percent.
  std::optional<double> valuUtilization, mfmaUtilization;
  /// The resident waves of the whole device.
  std::optional<double> wavefrontOccupancy;
  /// The kernel's percentage of the active cycles of all kernels.
  std::optional<double> timeShare;
  /// The lowest of any dispatch.
  std::optional<OccupancyLimit> limit;

  /// The SIMDs of the device, if its processor is known.
  std::optional<int> numEus() const;
  std::optional<double> wavesPerEu() const;
};

/// Reads the profile at `path` (see `findCounterFiles`). The kernel with the
/// largest share of time comes first. `warn` gets each message once.
Expected<std::vector<KernelMetrics>>
computeMetrics(StringRef path, const GpuOptions &options,
               llvm::function_ref<void(StringRef)> warn);

struct SweepHint {
  bool worthwhile = false;
  std::string reason;
};

/// Whether more waves per EU might help. Nothing if the limit is unknown.
std::optional<SweepHint> sweepHint(const KernelMetrics &metrics);

} // namespace wavetune

#endif // WAVETUNE_REPORT_METRICS_H
