// A GEMM's tensors, computed on demand so that their size does not matter.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_LIB_EMULATOR_GEMMMEMORY_H
#define WAVETUNE_LIB_EMULATOR_GEMMMEMORY_H

#include "wavetune/Emulator/Emulator.h"
#include "wavetune/Gemm/Problem.h"

#include "llvm/ADT/DenseMap.h"

namespace wavetune {

/// Inputs are small nonzero integers, so results are exact in any order. All
/// that surrounds a tensor, and all that is not yet written, reads as NaN.
class GemmMemory final : public GlobalMemory {
public:
  enum Tensor : uint8_t { A, B, C, Workspace, Bias };

  /// `sign` multiplies A, C and the bias, and so every sum.
  GemmMemory(const GemmProblem &problem, int64_t workspaceBytes, Fp8Kind fp8,
             int sign, Faults &faults);

  /// The kernel's arguments.
  static ArrayRef<uint64_t> pointers(const GemmProblem &problem);

  void read(uint64_t address, llvm::MutableArrayRef<uint8_t> bytes) override;
  void write(uint64_t address, ArrayRef<uint8_t> bytes) override;

  /// The value that an element of A, B, C or the bias starts with, before
  /// the sign.
  static int initialValue(Tensor tensor, int64_t index);
  /// The bits of the elements of C or the workspace that have been written.
  llvm::DenseMap<int64_t, uint32_t> &written(Tensor tensor) {
    return stores[tensor - C];
  }

private:
  struct Place {
    Tensor tensor;
    int64_t index;
    int width;
  };
  static bool isOutput(Tensor tensor) {
    return tensor == C || tensor == Workspace;
  }
  std::optional<Place> locate(uint64_t address, size_t bytes, StringRef verb);
  uint32_t bitsAt(Tensor tensor, int64_t index);

  bool accumulates;
  std::array<ElementType, 5> types;
  std::array<int64_t, 5> sizes;
  /// The encoding of each input value, from the lowest up.
  std::array<std::array<uint32_t, 7>, 5> encoded;
  std::array<llvm::DenseMap<int64_t, uint32_t>, 2> stores;
  Fp8Kind fp8;
  Faults &faults;
};

} // namespace wavetune

#endif // WAVETUNE_LIB_EMULATOR_GEMMMEMORY_H
