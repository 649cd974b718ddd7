// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "wavetune/Ops/Gemm/Linalg/GemmOperands.h"

#include "wavetune/Codegen/Builder.h"
#include "wavetune/Ops/Gemm/Ranges.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace wavetune;

static Expected<ElementType> elementTypeOf(ShapedType shaped, Fp8Kind fp8) {
  Type type = shaped.getElementType();
  for (ElementType each : generatedTypes())
    if (toMlirType(each, fp8, type.getContext()) == type)
      return each;
  return makeError("the target has no kernel for {0}", type);
}

/// One size, from what each operand that has it says.
static Expected<int64_t> agree(size_t which, SmallVector<int64_t> stated,
                               const DynamicSizes &dynamic) {
  llvm::erase_if(stated, ShapedType::isDynamic);
  if (!llvm::all_equal(stated))
    return makeError("its operands disagree on {0}", sizeNames[which]);
  if (!stated.empty())
    return stated.front();
  if (!dynamic.values[which])
    return makeError("its size {0} is dynamic; give a value with --dim {0}=N",
                     sizeNames[which]);
  return dynamic.values[which];
}

Expected<GemmProblem> wavetune::withOperands(GemmProblem layout,
                                             const OperandTypes &types,
                                             Fp8Kind fp8,
                                             DynamicSizes dynamic) {
  ArrayRef<int64_t> a = types[0].getShape(), b = types[1].getShape(),
                    c = types[2].getShape();
  size_t row = c.size() - 2, column = row + 1;
  for (size_t i = 0; i < row; ++i) {
    WT_TRY(int64_t size, agree(0, {a[i], b[i], c[i]}, dynamic));
    if (llvm::MulOverflow(layout.batch, size, layout.batch))
      return makeError("its batch is too large");
  }
  size_t aK = layout.transA ? row : column, aM = layout.transA ? column : row;
  size_t bN = layout.transB ? row : column, bK = layout.transB ? column : row;
  if (ShapedType::isDynamic(a[aM]) && ShapedType::isDynamic(c[row])) {
    if (!dynamic.values[1] && layout.batch == 1 && !layout.transA) {
      dynamic.values[1] = usualMostRows;
      dynamic.leastM = 1;
    }
    layout.leastM = dynamic.leastM;
  }
  WT_TRY(layout.m, agree(1, {a[aM], c[row]}, dynamic));
  WT_TRY(layout.n, agree(2, {b[bN], c[column]}, dynamic));
  WT_TRY(layout.k, agree(3, {a[aK], b[bK]}, dynamic));
  WT_TRY(layout.aType, elementTypeOf(types[0], fp8));
  WT_TRY(layout.bType, elementTypeOf(types[1], fp8));
  WT_TRY(layout.cType, elementTypeOf(types[2], fp8));
  WT_CHECK(layout.verifySizes());
  return layout;
}

Fp8Kind wavetune::fp8KindOf(Operation *op) {
  bool fnuz = llvm::any_of(op->getOperandTypes(), [](Type type) {
    return isa<Float8E4M3FNUZType, Float8E5M2FNUZType>(
        getElementTypeOrSelf(type));
  });
  return fnuz ? Fp8Kind::Fnuz : Fp8Kind::Ocp;
}
