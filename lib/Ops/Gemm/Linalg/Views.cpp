// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "wavetune/Ops/Gemm/Linalg/Views.h"

#include "wavetune/Ops/Gemm/AmdShape.h"
#include "wavetune/Ops/Gemm/Linalg/Elementwise.h"

#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace wavetune;

std::optional<Strides> wavetune::stridesOf(MemRefType type) {
  SmallVector<int64_t> strides;
  int64_t offset = 0, rank = type.getRank();
  if (failed(type.getStridesAndOffset(strides, offset)))
    return std::nullopt;
  if (type.areTrailingDimsContiguous(rank))
    return Strides();
  // A dynamic stride is negative too.
  if (rank < 2 || strides.back() != 1 || strides[rank - 2] < 1 ||
      *llvm::min_element(strides) < 0)
    return std::nullopt;
  for (int64_t i = 0; i + 3 < rank; ++i)
    if (type.isDynamicDim(i + 1) ||
        strides[i] != strides[i + 1] * type.getDimSize(i + 1))
      return std::nullopt;
  return Strides{strides[rank - 2],
                 rank > 2 ? std::optional(strides[rank - 3]) : std::nullopt};
}

View wavetune::plainView(Value operand, AffineMap map) {
  View view = {operand, cast<ShapedType>(operand.getType()),
               SmallVector<AffineExpr>(map.getResults())};
  if (auto memref = dyn_cast<MemRefType>(view.type))
    view.strides = stridesOf(memref).value_or(Strides());
  return view;
}

/// For an op that only transposes or repeats its input.
static bool passCopy(linalg::LinalgOp op, View &view) {
  if (op.getNumDpsInputs() != 1 || op.getNumDpsInits() != 1 ||
      !op.getBlock()->without_terminator().empty() ||
      op.getBlock()->getTerminator()->getOperand(0) !=
          op.getBlock()->getArgument(0))
    return false;
  SmallVector<AffineMap> maps = op.getIndexingMapsArray();
  // A plain copy may be the end of another GEMM's epilogue.
  if (!maps[1].isPermutation() || maps[0] == maps[1] ||
      !maps[0].isProjectedPermutation(/*allowZeroInResults=*/true))
    return false;
  AffineMap fromOutput = maps[0].compose(inversePermutation(maps[1]));
  view.indices =
      llvm::map_to_vector(fromOutput.getResults(), [&](AffineExpr index) {
        return index.replaceDims(view.indices);
      });
  return true;
}

/// For a reshape that only adds or drops dimensions of 1.
static bool passReshape(ShapedType source, View &view) {
  SmallVector<std::pair<int64_t, AffineExpr>> kept;
  for (auto [size, index] : llvm::zip_equal(view.type.getShape(), view.indices))
    if (size != 1)
      kept.emplace_back(size, index);
  view.indices.clear();
  const auto *next = kept.begin();
  for (int64_t size : source.getShape()) {
    if (size != 1 && (next == kept.end() || next->first != size))
      return false;
    view.indices.push_back(size == 1
                               ? getAffineConstantExpr(0, source.getContext())
                               : next++->second);
  }
  return next == kept.end();
}

/// For a slice of the outermost and the innermost dimension, whose rows are
/// aligned as a GPU needs them.
static bool passSlice(tensor::ExtractSliceOp op, View &view) {
  RankedTensorType source = op.getSourceType();
  int64_t rank = source.getRank();
  if (rank < 2 || rank != view.type.getRank() || !op.hasUnitStride() ||
      !op.getOffsets().empty() || !source.getElementType().isIntOrFloat() ||
      !ShapedType::isStaticShape(source.getShape().drop_front()) ||
      source.getShape().drop_front().drop_back() !=
          view.type.getShape().drop_front().drop_back())
    return false;
  view.strides.pitch = source.getShape().back();
  view.offset = op.getStaticOffsets().back() +
                op.getStaticOffsets().front() *
                    llvm::product_of(source.getShape().drop_front());
  int64_t bytes = source.getElementTypeBitWidth() / 8;
  return (view.offset | view.strides.pitch) * bytes % chunkBytes == 0;
}

SmallVector<View> wavetune::viewsOf(Value operand, AffineMap map) {
  constexpr size_t mostViews = 8;
  SmallVector<View> views = {plainView(operand, map)};
  while (views.size() < mostViews) {
    View view = views.back();
    Operation *op = view.source.getDefiningOp();
    if (!op || !op->getNumOperands() || !isa<TensorType>(view.type))
      break;
    auto source = dyn_cast<RankedTensorType>(op->getOperand(0).getType());
    auto structured = dyn_cast<linalg::LinalgOp>(op);
    auto slice = dyn_cast<tensor::ExtractSliceOp>(op);
    if (!source || source.getEncoding() ||
        !(structured ? passCopy(structured, view)
          : slice ? passSlice(slice, view)
                  : isa<tensor::ExpandShapeOp, tensor::CollapseShapeOp>(op) &&
                        passReshape(source, view)))
      break;
    view.source = op->getOperand(0);
    view.passed.push_back(op);
    if (!slice)
      view.type = source;
    views.push_back(std::move(view));
    if (slice)
      break;
  }
  return views;
}

bool wavetune::lastsUntil(Value tensor, Operation *last) {
  Operation *source = tensor ? tensor.getDefiningOp() : nullptr;
  while (isa_and_nonnull<tensor::CastOp, tensor::CollapseShapeOp,
                         tensor::ExpandShapeOp, tensor::ExtractSliceOp>(source))
    source = source->getOperand(0).getDefiningOp();
  auto view = dyn_cast_if_present<bufferization::ToTensorOp>(source);
  if (!view)
    return true;
  Operation *op = last;
  for (size_t i = 0; i < maxOpsSearched * maxOpsSearched; ++i) {
    op = op->getPrevNode() ? op->getPrevNode() : op->getParentOp();
    if (!op || op == view)
      return op;
    if (!op->isAncestor(last) && mayChange(op, view.getBuffer()))
      return false;
  }
  return false;
}
