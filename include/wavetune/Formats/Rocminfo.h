// Reads the saved output of `rocminfo`.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_FORMATS_ROCMINFO_H
#define WAVETUNE_FORMATS_ROCMINFO_H

#include "wavetune/Target/Target.h"

#include <optional>
#include <string>
#include <vector>

namespace wavetune {

/// A GPU, or one partition of it.
struct RocminfoAgent {
  /// With the features of its own ISA, and with no counts but those that
  /// `Target::parse` gives.
  Target target;
  /// The N of "Agent N".
  int number = 0;
  int numCu = 0;
  /// Empty where the release or the driver has none.
  std::string marketingName = "";
  /// Such as `GPU-5c1e0a7b3d9f2468`. Empty if the device has none.
  std::string uuid = "";
  std::optional<uint16_t> chipId = std::nullopt;
  /// The number of its node, among those that the runtime may use.
  std::optional<int> node = std::nullopt;
  /// KFD's `location_id`: bus, device and function, without the domain.
  std::optional<uint32_t> bdf = std::nullopt;
  /// Of all XCDs together.
  std::optional<int> shaderEngines = std::nullopt;
  /// The size of its largest global pool.
  std::optional<int64_t> memoryBytes = std::nullopt;
};

/// The GPUs in `path` (`-` is standard input), in order; none if it lists only
/// other agents. It is an error if the file has no agent, or is cut short.
Expected<std::vector<RocminfoAgent>> readRocminfo(StringRef path);

} // namespace wavetune

#endif // WAVETUNE_FORMATS_ROCMINFO_H
