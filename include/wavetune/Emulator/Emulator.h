// Runs an AMD code object on the CPU, a wave at a time, and reports what would
// be unsafe on a GPU. It measures no time.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_EMULATOR_EMULATOR_H
#define WAVETUNE_EMULATOR_EMULATOR_H

#include "wavetune/Emulator/Faults.h"
#include "wavetune/MachineCode/CodeObject.h"
#include "wavetune/Target/Launch.h"

#include <memory>
#include <set>

namespace wavetune {

/// The device's memory, from 2 GB up. It reports accesses that it refuses as
/// `Faults`.
class GlobalMemory {
public:
  virtual ~GlobalMemory() = default;
  virtual void read(uint64_t address, llvm::MutableArrayRef<uint8_t> bytes) = 0;
  virtual void write(uint64_t address, ArrayRef<uint8_t> bytes) = 0;
};

/// A launch, with all that the emulator needs to run one of its blocks.
struct Dispatch {
  Launch launch;
  /// The bytes of the arguments that a caller passes.
  std::string arguments;
  uint32_t dynamicLdsBytes = 0;
  /// Whether to report what a GPU puts up with but our kernels must not do:
  /// misaligned accesses, reads of LDS that nothing has written, and waves that
  /// end before the first barrier.
  bool isStrict = false;
  /// A block that executes more than this is taken never to end. A matrix or
  /// memory instruction counts as `slowInstruction` others.
  int64_t instructionLimit = int64_t(1) << 25;
  static constexpr int slowInstruction = 16;
};

/// The arguments of a kernel that takes only pointers.
std::string packPointers(ArrayRef<uint64_t> pointers);

/// The cycles that one block loses to LDS bank conflicts. A count is absent if
/// one of its instructions has no published rule.
struct BankConflicts {
  std::optional<int64_t> reads = 0;
  std::optional<int64_t> writes = 0;

  std::optional<int64_t> total() const {
    return reads && writes ? std::optional(*reads + *writes) : std::nullopt;
  }
};

/// A model's count for one CU, or on RDNA one work-group processor, that runs
/// as many copies of a block as fit. It is no measurement.
struct CycleEstimate {
  int64_t cycles = 0;
  int blocks = 0;
  /// The share of the cycles in which the matrix units are busy: of all, and of
  /// those in the main loop.
  double matrixBusy = 0;
  std::optional<double> matrixBusyInLoop;
};

/// How many blocks of a launch the fullest CU, or work-group processor, gets.
int64_t blocksOnOneUnit(const Launch &launch, int64_t cus,
                        const Processor &processor);

struct BlockProfile {
  BankConflicts conflicts;
  /// Absent if the block is too long to keep a trace of.
  std::optional<CycleEstimate> estimate;
  /// The mnemonics that were executed, with the formats of those that have any.
  std::set<std::string> instructions;
};

class Emulator {
public:
  /// Fails unless `codeObject` is whole, and was built for `processor`.
  static Expected<std::unique_ptr<Emulator>> load(StringRef codeObject,
                                                  const Processor &processor);
  virtual ~Emulator() = default;

  virtual Expected<const KernelFacts &> findKernel(StringRef symbol) const = 0;

  /// The bytes of a device variable; empty if there is none.
  virtual llvm::MutableArrayRef<char> findVariable(StringRef symbol) = 0;

  /// Fails on an instruction that is not modelled, or if the block does not
  /// end. Device variables keep their values from one call to the next.
  virtual Error runBlock(const Dispatch &dispatch, std::array<uint32_t, 3> id,
                         GlobalMemory &memory, Faults &faults) = 0;

  /// The same, but slower. The estimate is for at most `mostBlocks` on a CU.
  virtual Expected<BlockProfile>
  profileBlock(const Dispatch &dispatch, std::array<uint32_t, 3> id,
               GlobalMemory &memory, Faults &faults, int64_t mostBlocks) = 0;

  /// Runs the blocks from `first` up to `end`, or to the end of the grid, in
  /// the order x, y, z. It stops after one that has a fault.
  Error runGrid(const Dispatch &dispatch, GlobalMemory &memory, Faults &faults,
                uint64_t first = 0, uint64_t end = UINT64_MAX);
};

} // namespace wavetune

#endif // WAVETUNE_EMULATOR_EMULATOR_H
