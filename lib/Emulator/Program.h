// A kernel decoded into steps over the registers of a wave.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_LIB_EMULATOR_PROGRAM_H
#define WAVETUNE_LIB_EMULATOR_PROGRAM_H

#include "Lds.h"

#include "llvm/IR/Instructions.h"

#include <functional>

namespace wavetune {

/// Where an LLVM value lives. Each element of each lane is one 64-bit word that
/// holds its bits. A buffer descriptor has two elements.
struct Slot {
  size_t first = 0;
  int elements = 0;
  /// The width of an element, in bits.
  int width = 0;
  /// Of an element, or null.
  llvm::Type *type = nullptr;

  int bytes() const { return elements * width / 8; }
};

struct Wave {
  llvm::MutableArrayRef<uint64_t> lanesOf(const Slot &slot, int element = 0) {
    return {&registers[slot.first + size_t(element) * lanes], size_t(lanes)};
  }
  llvm::MutableArrayRef<uint64_t> wordsOf(const Slot &slot) {
    return {&registers[slot.first], size_t(slot.elements) * lanes};
  }
  /// The value of the first lane. Other lanes that differ are a failure.
  uint64_t uniform(const Slot &slot, int element = 0);
  /// Every lane's value as bytes in memory, one lane after another.
  std::vector<uint8_t> toBytes(const Slot &slot);
  void fromBytes(const Slot &slot, ArrayRef<uint8_t> bytes);

  int index = 0;
  int lanes = 0;
  std::vector<uint64_t> registers;
  std::array<uint32_t, 2> block = {};
  size_t nextStep = 0;
  enum State : uint8_t { Running, AtBarrier, Ended } state = Running;
  /// Why the run cannot go on.
  std::string failure;
  Lds *lds = nullptr;
  GlobalMemory *memory = nullptr;
  Faults *faults = nullptr;
};

/// An empty step stands for an instruction that does nothing here.
using Step = std::function<void(Wave &)>;

/// What decoding an instruction needs to know.
struct Decoding {
  const llvm::Instruction &instruction;
  Slot result;
  SmallVector<Slot> operands;
  const Processor &processor;
  LdsInstructions &ldsInstructions;

  /// "cannot emulate", with the instruction.
  Error unsupported() const;
};

/// Instructions other than calls and control flow.
Expected<Step> decodeOperation(const Decoding &decoding);
Expected<Step> decodeCall(const Decoding &decoding);
Expected<Step> decodeMatrixCall(const Decoding &decoding, StringRef name);

/// The value of each bit pattern of a type of one or two bytes.
ArrayRef<float> valuesOf(ElementType type, Fp8Kind fp8);
float toFloat(uint64_t bits, ElementType type, Fp8Kind fp8);
/// The type of a slot of floats.
std::optional<ElementType> floatTypeOf(const Slot &slot);

/// A step that sets each word of the result to `function` of the operands'. An
/// operand with one element serves them all.
template <size_t Count, typename Function>
Step elementwise(const Decoding &decoding, Function function) {
  return [=, result = decoding.result,
          operands = decoding.operands](Wave &wave) {
    uint64_t mask = llvm::maskTrailingOnes<uint64_t>(result.width);
    for (int element = 0; element < result.elements; ++element) {
      std::array<const uint64_t *, Count> inputs;
      for (size_t i = 0; i < Count; ++i)
        inputs[i] =
            wave.lanesOf(operands[i], operands[i].elements == 1 ? 0 : element)
                .data();
      uint64_t *output = wave.lanesOf(result, element).data();
      for (int lane = 0; lane < wave.lanes; ++lane)
        output[lane] = mask & std::apply(
                                  [&](auto... input) {
                                    return uint64_t(function(input[lane]...));
                                  },
                                  inputs);
    }
  };
}

/// The same for a function of floats, whose result is rounded to its type.
template <size_t Count, typename Function>
Expected<Step> floatwise(const Decoding &decoding, Function function) {
  std::optional<ElementType> from = floatTypeOf(decoding.operands[0]),
                             to = floatTypeOf(decoding.result);
  if (!from || !to)
    return decoding.unsupported();
  if (from == ElementType::F32 && to == ElementType::F32)
    return elementwise<Count>(decoding, [=](auto... bits) {
      return llvm::bit_cast<uint32_t>(
          function(llvm::bit_cast<float>(uint32_t(bits))...));
    });
  return elementwise<Count>(
      decoding, [=, from = *from, to = *to](auto... bits) {
        return encode(function(toFloat(bits, from, Fp8Kind::None)...), to,
                      Fp8Kind::None);
      });
}

} // namespace wavetune

#endif // WAVETUNE_LIB_EMULATOR_PROGRAM_H
