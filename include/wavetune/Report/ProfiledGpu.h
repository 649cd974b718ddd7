// The true counts of the GPU that a profile was taken on.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_REPORT_PROFILEDGPU_H
#define WAVETUNE_REPORT_PROFILEDGPU_H

#include "wavetune/Formats/Profile.h"
#include "wavetune/Target/Target.h"

namespace wavetune {

/// What the user says of the GPU.
struct GpuOptions {
  /// Stands in for what the profile does not record.
  std::optional<Target> target;
  /// These replace the profile's.
  std::optional<int> numCu, numXcd;
};

struct ProfiledGpu {
  /// Empty if unknown.
  std::string processor;
  int numCu = 0;
  int numXcd = 0;

  auto operator<=>(const ProfiledGpu &) const = default;
};

/// The GPU that `file` records for `agent`. Calls `warn` where a count is
/// overruled or doubtful, and fails if one cannot be known.
Expected<ProfiledGpu> identifyGpu(const GpuFile &file, StringRef agent,
                                  const GpuOptions &options,
                                  llvm::function_ref<void(StringRef)> warn);

} // namespace wavetune

#endif // WAVETUNE_REPORT_PROFILEDGPU_H
