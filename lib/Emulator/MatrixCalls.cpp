// MFMA and WMMA instructions, by the lane layouts of their rows in the table.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Program.h"

#include "wavetune/Target/MatrixInstruction.h"

#include "llvm/IR/Constants.h"

using namespace wavetune;

/// The letters and digits of `name` after `prefix`, on which the names of an
/// instruction and of its intrinsic agree.
static std::string essenceOf(StringRef name, StringRef prefix) {
  std::string essence;
  llvm::copy_if(name.substr(prefix.size()), std::back_inserter(essence),
                llvm::isAlnum);
  if (size_t scale = essence.find("scale"); scale != std::string::npos)
    essence.erase(scale, StringRef("scale").size());
  return essence;
}

/// Reads A or B as `size` rows of `k` numbers.
static std::vector<float> gatherOperand(Wave &wave,
                                        const MatrixInstruction &row,
                                        const Slot &slot, ElementType type,
                                        Fp8Kind fp8) {
  std::vector<uint8_t> bytes = wave.toBytes(slot);
  int width = byteSize(type), count = row.operandElements();
  size_t distinct = size_t(row.size) * row.operandGroups() * count * width;
  if (!std::equal(bytes.begin() + ptrdiff_t(distinct), bytes.end(),
                  bytes.begin()))
    wave.faults->add(Fault::WrongResult,
                     "the halves of wave {0} give {1} different operands",
                     wave.index, row.name);

  std::vector<float> matrix(size_t(row.size) * row.k);
  for (int lane = 0; lane < row.size * row.operandGroups(); ++lane) {
    for (int element = 0; element < count; ++element) {
      uint32_t bits = 0;
      std::memcpy(&bits, &bytes[size_t(lane * count + element) * width], width);
      matrix[row.operandK(lane, element) * row.size + lane % row.size] =
          toFloat(bits, type, fp8);
    }
  }
  return matrix;
}

static Step multiply(const MatrixInstruction &row, ArrayRef<Slot> operands,
                     const Slot &result, Fp8Kind fp8) {
  return [=, &row, aSlot = operands[0], bSlot = operands[1],
          cSlot = operands[2]](Wave &wave) {
    std::vector<float> a = gatherOperand(wave, row, aSlot, row.aType, fp8),
                       b = gatherOperand(wave, row, bSlot, row.bType, fp8);
    // One instruction's sum of 8-bit integers is exact in a float.
    constexpr size_t run = 16;
    size_t size = row.size;
    std::vector<float> d(size * size);
    for (size_t first = 0; first < d.size(); first += run) {
      std::array<float, run> sums = {};
      for (size_t k = 0; k < size_t(row.k); ++k)
        for (size_t j = 0; j < run; ++j)
          sums[j] +=
              a[k * size + first / size] * b[k * size + first % size + j];
      llvm::copy(sums, &d[first]);
    }
    for (int element = 0; element < result.elements; ++element) {
      for (int lane = 0; lane < wave.lanes; ++lane) {
        float product = d[row.resultRow(lane, element) * size + lane % size];
        auto addend = uint32_t(wave.lanesOf(cSlot, element)[lane]);
        wave.lanesOf(result, element)[lane] =
            isInteger(row.aType) ? addend + uint32_t(int32_t(product))
                                 : llvm::bit_cast<uint32_t>(
                                       llvm::bit_cast<float>(addend) + product);
      }
    }
  };
}

Expected<Step> wavetune::decodeMatrixCall(const Decoding &d, StringRef name) {
  SmallVector<Slot> matrices;
  SmallVector<uint64_t> modifiers;
  const auto &call = llvm::cast<llvm::CallInst>(d.instruction);
  bool takesSigns = name.contains("iu8");
  for (unsigned i = 0; i < call.arg_size(); ++i) {
    const auto *constant =
        llvm::dyn_cast<llvm::ConstantInt>(call.getArgOperand(i));
    if (matrices.size() < 3 && d.operands[i].width > 1)
      matrices.push_back(d.operands[i]);
    else
      modifiers.push_back(constant ? constant->getZExtValue() : UINT64_MAX);
  }

  std::string essence = essenceOf(name, "llvm.amdgcn.");
  for (const MatrixInstruction &row : allMatrixInstructions()) {
    if (row.architecture != d.processor.architecture ||
        essenceOf(row.name, "v_") != essence)
      continue;
    // The first two modifiers may give the operands' types. No other is used.
    SmallVector<uint64_t> expected(modifiers.size());
    for (auto [index, type] : llvm::enumerate(std::array{row.aType, row.bType}))
      if (takesSigns || name.contains("f8f6f4"))
        expected[index] = takesSigns || type == ElementType::BF8;
    if (modifiers == expected &&
        matrices[0].bytes() == row.operandElements() * byteSize(row.aType) &&
        matrices[1].bytes() == matrices[0].bytes() &&
        d.result.elements == row.resultElements())
      return multiply(row, matrices, d.result, d.processor.fp8());
  }
  return d.unsupported();
}
