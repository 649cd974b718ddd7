// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Program.h"

#include <mutex>

using namespace wavetune;

uint64_t Wave::uniform(const Slot &slot, int element) {
  if (!llvm::all_equal(lanesOf(slot, element)))
    failure = "lanes differ in a value that must be the same across a wave";
  return lanesOf(slot, element).front();
}

/// Calls `visit` with an integer as wide as an element of `slot`.
template <typename Visitor>
static void withElementType(const Slot &slot, Visitor visit) {
  switch (slot.width) {
  case 8:
    return visit(uint8_t());
  case 16:
    return visit(uint16_t());
  case 32:
    return visit(uint32_t());
  default:
    return visit(uint64_t());
  }
}

std::vector<uint8_t> Wave::toBytes(const Slot &slot) {
  std::vector<uint8_t> bytes(size_t(lanes) * slot.bytes());
  withElementType(slot, [&, words = wordsOf(slot).data(),
                         to = bytes.data()]<typename T>(T) {
    for (int element = 0, elements = slot.elements, count = lanes;
         element < elements; ++element)
      for (int lane = 0; lane < count; ++lane)
        llvm::support::endian::write(
            to + sizeof(T) * (lane * elements + element),
            T(words[element * count + lane]), llvm::endianness::little);
  });
  return bytes;
}

void Wave::fromBytes(const Slot &slot, ArrayRef<uint8_t> bytes) {
  withElementType(slot, [&, words = wordsOf(slot).data()]<typename T>(T) {
    for (int element = 0, elements = slot.elements, count = lanes;
         element < elements; ++element)
      for (int lane = 0; lane < count; ++lane)
        words[element * count + lane] = llvm::support::endian::read<T>(
            &bytes[sizeof(T) * (lane * elements + element)],
            llvm::endianness::little);
  });
}

Error Decoding::unsupported() const {
  std::string text;
  llvm::raw_string_ostream(text) << instruction;
  return makeError("the emulator does not know '{0}'", StringRef(text).trim());
}

ArrayRef<float> wavetune::valuesOf(ElementType type, Fp8Kind fp8) {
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
  return table.values;
}

float wavetune::toFloat(uint64_t bits, ElementType type, Fp8Kind fp8) {
  return type == ElementType::F32 ? llvm::bit_cast<float>(uint32_t(bits))
                                  : valuesOf(type, fp8)[bits];
}

std::optional<ElementType> wavetune::floatTypeOf(const Slot &slot) {
  if (slot.type->isFloatTy())
    return ElementType::F32;
  if (slot.type->isHalfTy())
    return ElementType::F16;
  return slot.type->isBFloatTy() ? std::optional(ElementType::BF16)
                                 : std::nullopt;
}
