// One block's LDS, with what is needed to see races and bank conflicts.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_LIB_EMULATOR_LDS_H
#define WAVETUNE_LIB_EMULATOR_LDS_H

#include "wavetune/Emulator/Emulator.h"

#include <vector>

namespace wavetune {

/// An access is *open* until its wave has waited for it and then met the others
/// at a barrier. Until then no other wave may touch those bytes, except to read
/// what is only being read, or to write what they already hold.
class Lds {
public:
  enum class Kind : uint8_t { Read, Write, DirectLoad };

  Lds(int bytes, int waves, Architecture architecture, Faults &faults);

  /// One instruction: each lane moves `width` bytes between its address and its
  /// part of `data`.
  void access(int wave, Kind kind, ArrayRef<uint64_t> addresses, int width,
              llvm::MutableArrayRef<uint8_t> data);

  void waitForLds(int wave);
  /// Waits until at most `pending` direct loads are in flight.
  void waitForDirectLoads(int wave, int pending);
  /// All waves are at a barrier.
  void synchronize();
  void endWave(int wave);

  BankConflicts conflicts;

private:
  struct Byte {
    uint8_t value = 0xff;
    bool written = false;
    /// Whether a direct load is on its way here.
    bool inFlight = false;
    /// The waves with an open access, one bit each.
    uint16_t readers = 0;
    uint16_t writers = 0;
  };
  struct Access {
    Kind kind;
    int width;
    SmallVector<uint32_t, 64> addresses;
    bool awaited = false;
  };

  template <typename Visitor>
  void forEachByte(const Access &access, Visitor visit);
  void checkByte(int wave, Kind kind, uint64_t address, uint8_t value);
  void mark(int wave, const Access &access, bool isOpen);
  void countConflicts(const Access &access);

  std::vector<Byte> bytes;
  std::vector<std::vector<Access>> open;
  Architecture architecture;
  Faults &faults;
};

} // namespace wavetune

#endif // WAVETUNE_LIB_EMULATOR_LDS_H
