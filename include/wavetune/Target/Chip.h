// The products that a processor is sold as.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_TARGET_CHIP_H
#define WAVETUNE_TARGET_CHIP_H

#include "wavetune/Support/Error.h"

namespace wavetune {

/// A whole device, not split into partitions.
struct Chip {
  StringRef name;
  StringRef processor;
  int numCu;
  int numXcd;
  /// PCI device ids, of physical and of virtual functions. Unused ones are 0.
  std::array<uint16_t, 4> deviceIds;
};

ArrayRef<Chip> allChips();

/// Finds a chip by name, in any letter case. Returns null if there is none.
const Chip *findChip(StringRef name);
const Chip *findChip(uint16_t deviceId);

} // namespace wavetune

#endif // WAVETUNE_TARGET_CHIP_H
