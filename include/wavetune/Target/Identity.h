// Who a GPU is, put together from what its sources report and the chip table.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_TARGET_IDENTITY_H
#define WAVETUNE_TARGET_IDENTITY_H

#include "wavetune/Target/Target.h"

#include "llvm/Support/JSON.h"

#include <optional>
#include <string>
#include <vector>

namespace wavetune {

/// What one source, or several together, report of a GPU or a partition.
struct GpuFacts {
  /// `kfd`, `hip`, `hip+kfd` or `rocminfo`.
  std::string source;
  /// A target id, whose processor may be newer than LLVM.
  std::string target;
  std::string deviceString, partition, pciAddress, uuid;
  std::optional<uint16_t> chipId;
  std::optional<int64_t> numCu, numXcd, memoryBytes, node;
  /// What could not be learned, and where sources disagree.
  std::vector<std::string> notes;

  StringRef processor() const { return StringRef(target).split(':').first; }
  /// Notes that sources disagree on `what`, and that the first is believed.
  void disagree(StringRef what, const llvm::Twine &used,
                const llvm::Twine &other);
};

/// `facts`, with what the chip table adds to them.
struct Identity : GpuFacts {
  explicit Identity(GpuFacts facts);

  /// A safe file stem.
  std::string name;
  std::string nameSource;
  bool nameIsGuess = false;

  /// A row of `wavetune device`.
  llvm::json::Object toRow() const;
};

/// As sysfs spells it, such as `0000:c1:00.0`. `location` is bus, device and
/// function in 8, 5 and 3 bits.
std::string formatPciAddress(uint64_t domain, uint64_t location);

} // namespace wavetune

#endif // WAVETUNE_TARGET_IDENTITY_H
