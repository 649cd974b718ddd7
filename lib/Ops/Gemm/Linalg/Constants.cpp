// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "wavetune/Ops/Gemm/Linalg/Constants.h"

#include "wavetune/Ops/Gemm/Storage.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/DialectResourceBlobManager.h"

using namespace mlir;
using namespace wavetune;

ArrayRef<char> wavetune::bytesOf(Attribute elements) {
  if (auto dense = dyn_cast_if_present<DenseIntOrFPElementsAttr>(elements))
    return dense.getRawData();
  auto resource = dyn_cast_if_present<DenseResourceElementsAttr>(elements);
  if (!resource)
    return {};
  ArrayRef<char> bytes = resource.getData();
  ShapedType type = resource.getType();
  bool isWhole = type.getElementType().isIntOrFloat() &&
                 int64_t(8 * bytes.size()) ==
                     type.getNumElements() * type.getElementTypeBitWidth();
  return isWhole ? bytes : ArrayRef<char>();
}

ElementsAttr wavetune::constantElements(Value value) {
  Attribute elements;
  if (auto constant = value.getDefiningOp<arith::ConstantOp>())
    elements = constant.getValue();
  if (auto use = value.getDefiningOp<memref::GetGlobalOp>())
    if (auto global = SymbolTable::lookupNearestSymbolFrom<memref::GlobalOp>(
            use, use.getNameAttr());
        global && global.getType().getLayout().isIdentity())
      elements = global.getConstantInitValue();
  return bytesOf(elements).empty() ? ElementsAttr()
                                   : cast<ElementsAttr>(elements);
}

bool wavetune::canPackB(const LinalgGemm &gemm) {
  const GemmProblem &p = gemm.problem;
  ElementsAttr elements = constantElements(gemm.b);
  return elements && elements.getNumElements() == p.batch * p.n * p.k &&
         !errorToBool(gemm.problem.withPackedB(true).verifyOptions());
}

std::vector<char> wavetune::packConstant(ElementsAttr b,
                                         const GemmProblem &problem) {
  Storage from = storageOf(problem.withPackedB(false), GemmProblem::B),
          to = storageOf(problem, GemmProblem::B);
  ArrayRef<char> source = bytesOf(b);
  int64_t size = byteSize(to.type),
          step = int64_t(source.size()) == size ? 0 : size;
  std::vector<char> packed(to.extent() * size);
  for (int64_t matrix = 0; matrix < to.matrices; ++matrix)
    for (int64_t column = 0; column < to.outer; ++column)
      for (int64_t k = 0; k < to.inner; ++k) {
        char *element = &packed[to.indexOf(matrix, column, k) * size];
        std::copy_n(&source[from.indexOf(matrix, column, k) * step], size,
                    element);
        *element = char(*element ^ to.flippedBits());
      }
  return packed;
}
