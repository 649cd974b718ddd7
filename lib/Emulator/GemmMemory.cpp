// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "GemmMemory.h"
#include "wavetune/Gemm/Plan.h"

using namespace wavetune;

static const StringRef tensorNames[] = {"A", "B", "C", "the workspace",
                                        "the bias"};
/// A, B and C each have a quarter of the 48-bit address space, and the others
/// share the last. A tensor starts just below a multiple of 4 GB, so that a
/// lost carry shows.
static constexpr uint64_t eighth = uint64_t(1) << 45,
                          margin = (uint64_t(1) << 32) - 16;
static constexpr uint64_t starts[] = {margin, 2 * eighth + margin,
                                      4 * eighth + margin, 6 * eighth + margin,
                                      7 * eighth + margin};
static constexpr int largestValue = 3;

GemmMemory::GemmMemory(const GemmProblem &problem, int64_t workspaceBytes,
                       Fp8Kind fp8, int sign, Faults &faults)
    : accumulates(problem.accumulate),
      types{problem.aType, problem.bType, problem.cType,
            accumulatorType(problem.aType), problem.cType},
      sizes{problem.aBytes(), problem.bBytes(), problem.cBytes(),
            workspaceBytes, problem.biasBytes()},
      fp8(fp8), faults(faults) {
  for (Tensor tensor : {A, B, C, Bias})
    for (int value = -largestValue; value <= largestValue; ++value)
      encoded[tensor][value + largestValue] =
          encode(tensor == B ? value : sign * value, types[tensor], fp8);
}

ArrayRef<uint64_t> GemmMemory::pointers(const GemmProblem &problem) {
  return ArrayRef(starts).take_front(pointerCountOf(problem));
}

int GemmMemory::initialValue(Tensor tensor, int64_t index) {
  uint64_t mixed = (uint64_t(index) * 5 + tensor + 1) * 0x9e3779b97f4a7c15;
  mixed = (mixed ^ mixed >> 29) * 0xbf58476d1ce4e5b9;
  int value = int((mixed >> 32) * 2 * largestValue >> 32) - largestValue;
  return value + (value >= 0);
}

std::optional<GemmMemory::Place>
GemmMemory::locate(uint64_t address, size_t bytes, StringRef verb) {
  auto tensor = address >= 7 * eighth ? Bias : Tensor(address / eighth / 2);
  auto offset = int64_t(address - starts[tensor]);
  int width = byteSize(types[tensor]);
  if (offset < 0 || offset > sizes[tensor] - int64_t(bytes))
    faults.add(Fault::OutOfBounds,
               "the kernel {0} {1} bytes at offset {2} of {3}, which has {4}",
               verb, bytes, offset, tensorNames[tensor], sizes[tensor]);
  else if ((offset | int64_t(bytes)) & (width - 1))
    faults.add(Fault::Misaligned,
               "the kernel {0} part of an element of {1}, at offset {2}", verb,
               tensorNames[tensor], offset);
  else
    return Place{tensor, offset >> llvm::Log2_32(width), width};
  return std::nullopt;
}

uint32_t GemmMemory::bitsAt(Tensor tensor, int64_t index) {
  if (isOutput(tensor)) {
    if (auto stored = written(tensor).find(index);
        stored != written(tensor).end())
      return stored->second;
    constexpr double unlikelyInteger = 0x5eadbeef;
    if (tensor == Workspace || !accumulates)
      return encode(isInteger(types[tensor]) ? unlikelyInteger : NAN,
                    types[tensor], fp8);
  }
  return encoded[tensor][initialValue(tensor, index) + largestValue];
}

void GemmMemory::read(uint64_t address, llvm::MutableArrayRef<uint8_t> bytes) {
  std::optional<Place> place = locate(address, bytes.size(), "reads");
  if (!place) {
    // This is NaN in every float type but FNUZ, which has only one.
    llvm::fill(bytes, fp8 == Fp8Kind::Fnuz && isFloat8(types[A]) ? 0x80 : 0xff);
    return;
  }
  for (size_t at = 0; at < bytes.size();)
    for (uint32_t bits = bitsAt(place->tensor, place->index++), i = 0;
         int(i) < place->width; ++i)
      bytes[at++] = uint8_t(bits >> 8 * i);
}

void GemmMemory::write(uint64_t address, ArrayRef<uint8_t> bytes) {
  std::optional<Place> place = locate(address, bytes.size(), "writes");
  if (!place)
    return;
  if (!isOutput(place->tensor))
    return faults.add(Fault::OutOfBounds, "the kernel writes to {0}",
                      tensorNames[place->tensor]);
  for (size_t at = 0; at < bytes.size(); at += place->width, ++place->index) {
    uint32_t bits = 0;
    std::memcpy(&bits, &bytes[at], place->width);
    if (!written(place->tensor).try_emplace(place->index, bits).second)
      faults.add(Fault::Race, "element {0} of {1} is written twice",
                 place->index, tensorNames[place->tensor]);
  }
}
