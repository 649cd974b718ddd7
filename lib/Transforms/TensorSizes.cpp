// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "TensorSizes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace wavetune;

TensorSizes::TensorSizes(ArrayRef<GemmChoice> choices) {
  for (const GemmChoice &choice : choices) {
    replaced.insert(choice.op);
    replaced.insert_range(choice.gemm.epilogue);
    replaced.insert_range(choice.gemm.passed);
  }
  for (Operation *op : replaced) {
    for (Operation *user : llvm::to_vector(op->getUsers())) {
      auto size = dyn_cast<tensor::DimOp>(user);
      std::optional<int64_t> index =
          size ? size.getConstantIndex() : std::nullopt;
      if (!index)
        continue;
      ImplicitLocOpBuilder builder(size.getLoc(), size);
      size.replaceAllUsesWith(sizeOf(builder, size.getSource(), *index));
      size.erase();
    }
  }
}

Value TensorSizes::sizeOf(ImplicitLocOpBuilder &builder, Value tensor,
                          int64_t dimension) const {
  auto type = cast<RankedTensorType>(tensor.getType());
  auto materialize = [&](OpFoldResult size) {
    return getValueOrCreateConstantIndexOp(builder, builder.getLoc(), size);
  };
  // Any size will do for a dimension that does not exist.
  if (dimension < 0 || dimension >= type.getRank())
    return materialize(builder.getIndexAttr(0));
  if (!type.isDynamicDim(dimension))
    return materialize(builder.getIndexAttr(type.getDimSize(dimension)));
  Operation *op = tensor.getDefiningOp();
  if (!replaced.contains(op))
    return tensor::DimOp::create(builder, tensor, dimension);
  if (auto structured = dyn_cast<linalg::LinalgOp>(op))
    return sizeOf(builder, structured.getDpsInits()[0], dimension);
  if (auto expand = dyn_cast<tensor::ExpandShapeOp>(op))
    return materialize(expand.getMixedOutputShape()[dimension]);
  if (auto slice = dyn_cast<tensor::ExtractSliceOp>(op))
    return materialize(slice.getMixedSizes()[dimension]);
  auto collapse = dyn_cast<tensor::CollapseShapeOp>(op);
  if (!collapse)
    return sizeOf(builder, cast<tensor::CastOp>(op).getSource(), dimension);
  Value product = materialize(builder.getIndexAttr(1));
  ReassociationIndices parts = collapse.getReassociationIndices()[dimension];
  for (int64_t part : parts)
    product = builder.createOrFold<arith::MulIOp>(
        product, sizeOf(builder, collapse.getSrc(), part));
  return product;
}

SmallVector<Value> TensorSizes::of(ImplicitLocOpBuilder &builder,
                                   Value tensor) const {
  auto type = cast<RankedTensorType>(tensor.getType());
  SmallVector<Value> sizes;
  for (int64_t i = 0; i < type.getRank(); ++i)
    if (type.isDynamicDim(i))
      sizes.push_back(sizeOf(builder, tensor, i));
  return sizes;
}
