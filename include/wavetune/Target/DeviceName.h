// The name that a device goes by, in results and in file names.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_TARGET_DEVICENAME_H
#define WAVETUNE_TARGET_DEVICENAME_H

#include "wavetune/Support/Error.h"

#include <optional>
#include <string>

namespace wavetune {

/// What a source says about a device. Any of it may be missing.
struct NameClues {
  /// The PCI device id.
  std::optional<uint16_t> chipId = std::nullopt;
  /// Such as "AMD Instinct MI300X VF", or the model name of a CPU.
  StringRef deviceString = "";
  /// Such as `gfx942`, with no features.
  StringRef processor = "";
  std::optional<int64_t> memoryBytes = std::nullopt;
  /// Tells apart the products that share a chip id or a memory size.
  std::optional<int64_t> numCu = std::nullopt;
};

enum class NameSource : uint8_t { ChipId, DeviceString, MemorySize, Processor };

/// "chip id", "device string", "memory size (a guess)" or "processor".
StringRef toString(NameSource source);

struct ProductName {
  /// A safe file stem: 1 to `maxLength` ASCII letters, digits, `_` and `-`,
  /// the first a letter or a digit.
  std::string stem;
  NameSource source;

  static constexpr size_t maxLength = 64;

  bool isGuess() const { return source == NameSource::MemorySize; }
};

/// Takes the first source, in the order of `NameSource`, that tells.
ProductName nameDevice(const NameClues &clues);

/// Whether a runtime's description says that its times are scripted.
inline bool namesStandIn(StringRef runtime) {
  return runtime.contains("stand-in");
}

} // namespace wavetune

#endif // WAVETUNE_TARGET_DEVICENAME_H
