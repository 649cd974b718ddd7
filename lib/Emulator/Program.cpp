// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Program.h"

#include <mutex>

using namespace wavetune;

uint64_t Wave::uniform(const Slot &slot, int element) {
  if (!llvm::all_equal(lanesOf(slot, element)))
    failure = "lanes differ in a value that must be the same across a wave";
  return lanesOf(slot, element).front();
}

std::vector<uint8_t> Wave::toBytes(const Slot &slot) {
  size_t width = slot.width / 8;
  std::vector<uint8_t> bytes(size_t(lanes) * slot.bytes());
  for (int element = 0; element < slot.elements; ++element)
    for (auto [lane, word] : llvm::enumerate(lanesOf(slot, element)))
      for (size_t i = 0; i < width; ++i)
        bytes[(lane * slot.elements + element) * width + i] =
            uint8_t(word >> 8 * i);
  return bytes;
}

void Wave::fromBytes(const Slot &slot, ArrayRef<uint8_t> bytes) {
  size_t width = slot.width / 8;
  for (int element = 0; element < slot.elements; ++element) {
    for (auto [lane, word] : llvm::enumerate(lanesOf(slot, element))) {
      word = 0;
      for (size_t i = 0; i < width; ++i)
        word |= uint64_t(bytes[(lane * slot.elements + element) * width + i])
                << 8 * i;
    }
  }
}

Error Decoding::unsupported() const {
  std::string text;
  llvm::raw_string_ostream(text) << instruction;
  return makeError("the emulator does not know '{0}'", StringRef(text).trim());
}

float wavetune::toFloat(uint64_t bits, ElementType type, Fp8Kind fp8) {
  if (byteSize(type) == 4)
    return float(decode(uint32_t(bits), type, fp8));
  struct Table {
    std::once_flag filled;
    std::vector<float> values;
  };
  static Table tables[int(ElementType::I32)][2];
  Table &table = tables[int(type)][isFloat8(type) && fp8 == Fp8Kind::Fnuz];
  std::call_once(table.filled, [&] {
    for (uint32_t i = 0; i < 1u << 8 * byteSize(type); ++i)
      table.values.push_back(float(decode(i, type, fp8)));
  });
  return table.values[bits];
}

std::optional<ElementType> wavetune::floatTypeOf(const Slot &slot) {
  if (slot.type->isFloatTy())
    return ElementType::F32;
  if (slot.type->isHalfTy())
    return ElementType::F16;
  return slot.type->isBFloatTy() ? std::optional(ElementType::BF16)
                                 : std::nullopt;
}
