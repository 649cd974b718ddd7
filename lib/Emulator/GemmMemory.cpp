// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "GemmMemory.h"

using namespace wavetune;

static const StringRef tensorNames[] = {"A", "B", "C", "the workspace"};
/// Each tensor starts 4 GB into a quarter of the 48-bit address space.
static constexpr int regionBits = 46;
static constexpr int largestValue = 3;

GemmMemory::GemmMemory(const GemmProblem &problem, int64_t workspaceBytes,
                       Fp8Kind fp8, Faults &faults)
    : accumulates(problem.accumulate),
      types{problem.aType, problem.bType, problem.cType,
            accumulatorType(problem.aType)},
      sizes{problem.aBytes(), problem.bBytes(), problem.cBytes(),
            workspaceBytes},
      fp8(fp8), faults(faults) {
  for (Tensor tensor : {A, B, C})
    for (int value = -largestValue; value <= largestValue; ++value)
      encoded[tensor][value + largestValue] = encode(value, types[tensor], fp8);
}

std::array<uint64_t, 4> GemmMemory::pointers() {
  std::array<uint64_t, 4> addresses;
  // Just below a multiple of 4 GB, so that a lost carry shows.
  for (auto [tensor, address] : llvm::enumerate(addresses))
    address = (tensor << regionBits) + (uint64_t(1) << 32) - 16;
  return addresses;
}

int GemmMemory::initialValue(Tensor tensor, int64_t index) {
  uint64_t mixed = (uint64_t(index) * 4 + tensor + 1) * 0x9e3779b97f4a7c15;
  mixed = (mixed ^ mixed >> 29) * 0xbf58476d1ce4e5b9;
  int value = int((mixed >> 32) * 2 * largestValue >> 32) - largestValue;
  return value + (value >= 0);
}

std::optional<GemmMemory::Place>
GemmMemory::locate(uint64_t address, size_t bytes, StringRef verb) {
  static const std::array<uint64_t, 4> starts = pointers();
  auto tensor = Tensor(std::min<uint64_t>(address >> regionBits, Workspace));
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
  if (tensor >= C) {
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
  if (place->tensor < C)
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
