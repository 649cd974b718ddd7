// The products that a processor is sold as, and the ways they are partitioned.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_TARGET_CHIP_H
#define WAVETUNE_TARGET_CHIP_H

#include "wavetune/Support/Error.h"

#include <optional>

namespace wavetune {

/// A whole device, not split into partitions.
struct Chip {
  /// A safe file stem.
  StringRef name;
  StringRef processor;
  int numCu;
  int numXcd;
  /// PCI device ids, of physical and of virtual functions. Unused ones are 0.
  std::array<uint16_t, 4> deviceIds;
  /// Where the row's facts come from.
  StringRef source;
  /// The modes beside SPX, joined by spaces.
  StringRef splits = "";
  /// Whether its ids are also those of products that have the same counts or
  /// no row, so that only the device string can name it.
  bool sharesIds = false;
};

ArrayRef<Chip> allChips();

/// Finds a chip by name, in any letter case. Returns null if there is none.
const Chip *findChip(StringRef name);

/// Every chip with that PCI id. They have one processor and one XCD count.
SmallVector<const Chip *> chipsWithId(uint16_t deviceId);

/// The product that a PCI id stands for. Where the id serves several, `numCu`
/// decides; the result is null if that leaves more than one, or none.
const Chip *findChip(uint16_t deviceId, std::optional<int64_t> numCu = {});

/// What shows as one device when a chip is in a compute partition mode.
struct Partition {
  /// SPX, DPX, TPX, QPX or CPX.
  StringRef mode;
  int numCu;
  int numXcd;
};

/// From the whole chip (SPX) to the smallest part.
SmallVector<Partition> partitionsOf(const Chip &chip);

/// `mode` may be in any letter case. It is an error if the chip lacks it.
Expected<Partition> findPartition(const Chip &chip, StringRef mode);

/// The mode in which a device of `chip` has `numCu` CUs.
std::optional<Partition> partitionWithCus(const Chip &chip, int64_t numCu);

/// False where a partition mode cannot be true of a device with so many CUs.
bool xcdsCanHold(int numXcd, int64_t numCu);

/// The XCDs of a device, from whichever of these facts are known (0 or empty if
/// not): a processor that is always one die, or a PCI id with a CU count or,
/// failing that, a partition mode. Nothing if they do not settle it.
std::optional<int> inferXcds(StringRef processor, uint16_t deviceId,
                             std::optional<int64_t> numCu, StringRef mode = "");

} // namespace wavetune

#endif // WAVETUNE_TARGET_CHIP_H
