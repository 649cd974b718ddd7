// LLVM's own instructions, on all the lanes of a wave.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Program.h"

#include "llvm/IR/Constants.h"
#include "llvm/Support/AMDGPUAddrSpace.h"

using namespace wavetune;
using llvm::Instruction;

static Expected<Step> decodeArithmetic(const Decoding &d) {
  unsigned width = d.operands[0].width;
  auto sign = [=](uint64_t bits) { return llvm::SignExtend64(bits, width); };
  switch (d.instruction.getOpcode()) {
  case Instruction::Add:
    return elementwise<2>(d, std::plus());
  case Instruction::Sub:
    return elementwise<2>(d, std::minus());
  case Instruction::Mul:
    return elementwise<2>(d, std::multiplies());
  case Instruction::And:
    return elementwise<2>(d, std::bit_and());
  case Instruction::Or:
    return elementwise<2>(d, std::bit_or());
  case Instruction::Xor:
    return elementwise<2>(d, std::bit_xor());
  case Instruction::UDiv:
    return elementwise<2>(
        d, [](uint64_t a, uint64_t b) { return b ? a / b : UINT64_MAX; });
  case Instruction::URem:
    return elementwise<2>(
        d, [](uint64_t a, uint64_t b) { return b ? a % b : UINT64_MAX; });
  case Instruction::Shl:
    return elementwise<2>(d,
                          [](uint64_t a, uint64_t b) { return a << b % 64; });
  case Instruction::LShr:
    return elementwise<2>(d,
                          [](uint64_t a, uint64_t b) { return a >> b % 64; });
  case Instruction::Trunc:
  case Instruction::ZExt:
  case Instruction::Freeze:
  case Instruction::PtrToInt:
  case Instruction::IntToPtr:
    return elementwise<1>(d, std::identity());
  case Instruction::SExt:
    return elementwise<1>(d, sign);
  case Instruction::Select:
    return elementwise<3>(d, [](uint64_t condition, uint64_t a, uint64_t b) {
      return condition ? a : b;
    });
  case Instruction::FAdd:
    return floatwise<2>(d, std::plus());
  case Instruction::FSub:
    return floatwise<2>(d, std::minus());
  case Instruction::FNeg:
    return floatwise<1>(d, std::negate());
  case Instruction::FMul:
    return floatwise<2>(d, std::multiplies());
  case Instruction::FPExt:
  case Instruction::FPTrunc:
    return floatwise<1>(d, [](float value) { return value; });
  default:
    return d.unsupported();
  }
}

static Expected<Step> decodeComparison(const Decoding &d,
                                       llvm::CmpInst::Predicate predicate) {
  unsigned width = d.operands[0].width;
  if (llvm::CmpInst::isIntPredicate(predicate))
    return elementwise<2>(d, [=](uint64_t a, uint64_t b) {
      return llvm::ICmpInst::compare(llvm::APInt(width, a),
                                     llvm::APInt(width, b), predicate);
    });
  std::optional<ElementType> type = floatTypeOf(d.operands[0]);
  if (!type)
    return d.unsupported();
  return elementwise<2>(d, [=, type = *type](uint64_t a, uint64_t b) {
    return llvm::FCmpInst::compare(
        llvm::APFloat(toFloat(a, type, Fp8Kind::None)),
        llvm::APFloat(toFloat(b, type, Fp8Kind::None)), predicate);
  });
}

/// A step whose result's elements are those of its first two operands, counted
/// through both, at `picks`. One that is out of range is poison.
static Step pickElements(const Decoding &d, SmallVector<int> picks) {
  return [picks = std::move(picks), result = d.result, first = d.operands[0],
          second = d.operands[1]](Wave &wave) {
    for (auto [element, pick] : llvm::enumerate(picks)) {
      auto to = wave.lanesOf(result, int(element));
      if (pick < 0)
        llvm::fill(to, llvm::maskTrailingOnes<uint64_t>(result.width));
      else
        llvm::copy(pick < first.elements
                       ? wave.lanesOf(first, pick)
                       : wave.lanesOf(second, pick - first.elements),
                   to.begin());
    }
  };
}

static Expected<Step> decodeElementAccess(const Decoding &d) {
  const auto *index = llvm::dyn_cast<llvm::ConstantInt>(
      d.instruction.getOperand(d.instruction.getNumOperands() - 1));
  int size = d.operands[0].elements;
  if (!index || index->uge(size))
    return d.unsupported();
  if (llvm::isa<llvm::ExtractElementInst>(d.instruction))
    return pickElements(d, {int(index->getZExtValue())});
  SmallVector<int> picks = llvm::to_vector(llvm::seq(size));
  picks[index->getZExtValue()] = size;
  return pickElements(d, picks);
}

static Expected<Step> decodeLdsAccess(const Decoding &d, bool isWrite) {
  Slot data = isWrite ? d.operands[0] : d.result, address = d.operands[isWrite];
  if (address.type->getPointerAddressSpace() != llvm::AMDGPUAS::LOCAL_ADDRESS ||
      data.width % 8 != 0)
    return d.unsupported();
  ++d.ldsInstructions[{isWrite, data.bytes()}];
  return [=](Wave &wave) {
    std::vector<uint8_t> bytes =
        isWrite ? wave.toBytes(data)
                : std::vector<uint8_t>(size_t(wave.lanes) * data.bytes());
    wave.lds->access(wave.index, isWrite ? Lds::Kind::Write : Lds::Kind::Read,
                     wave.lanesOf(address), data.bytes(), bytes);
    if (!isWrite)
      wave.fromBytes(data, bytes);
  };
}

Expected<Step> wavetune::decodeOperation(const Decoding &d) {
  const Instruction &instruction = d.instruction;
  switch (instruction.getOpcode()) {
  case Instruction::ICmp:
  case Instruction::FCmp:
    return decodeComparison(
        d, llvm::cast<llvm::CmpInst>(instruction).getPredicate());
  case Instruction::ExtractElement:
  case Instruction::InsertElement:
    return decodeElementAccess(d);
  case Instruction::ShuffleVector:
    return pickElements(
        d,
        SmallVector<int>(
            llvm::cast<llvm::ShuffleVectorInst>(instruction).getShuffleMask()));
  case Instruction::BitCast:
    if (d.result.width == d.operands[0].width)
      return elementwise<1>(d, std::identity());
    if (d.result.width % 8 != 0 || d.operands[0].width % 8 != 0)
      return d.unsupported();
    return [result = d.result, from = d.operands[0]](Wave &wave) {
      wave.fromBytes(result, wave.toBytes(from));
    };
  case Instruction::GetElementPtr:
    if (d.operands.size() != 2 ||
        !llvm::cast<llvm::GetElementPtrInst>(instruction)
             .getSourceElementType()
             ->isIntegerTy(8))
      return d.unsupported();
    return elementwise<2>(
        d, [width = d.operands[1].width](uint64_t base, uint64_t offset) {
          return base + llvm::SignExtend64(offset, width);
        });
  case Instruction::Load:
  case Instruction::Store:
    return decodeLdsAccess(d, llvm::isa<llvm::StoreInst>(instruction));
  case Instruction::Fence:
    // It is not relied on for direct loads, though LLVM may wait for those too.
    if (!llvm::isReleaseOrStronger(
            llvm::cast<llvm::FenceInst>(instruction).getOrdering()))
      return Step();
    return [](Wave &wave) { wave.lds->waitForLds(wave.index); };
  default:
    return d.operands.empty() ? d.unsupported() : decodeArithmetic(d);
  }
}
