// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "wavetune/Ops/Gemm/Linalg/LinalgGemm.h"

#include "wavetune/Ops/Gemm/Linalg/Views.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"

using namespace mlir;
using namespace wavetune;

SmallVector<Value> LinalgGemm::values() const {
  SmallVector<Value> all(problem.operands().size());
  const Value known[] = {a, b, c, nullptr, bias, scaleA.value, scaleB.value};
  for (auto [position, value] : llvm::enumerate(all))
    if (auto argument = problem.argumentAt(position);
        argument < std::size(known))
      value = known[argument];
  return all;
}

bool wavetune::isContraction(linalg::LinalgOp op) {
  return isa<linalg::ContractionOpInterface>(op.getOperation()) ||
         linalg::isaContractionOpInterface(op);
}

bool wavetune::multipliesMatrices(linalg::LinalgOp op) {
  FailureOr<linalg::ContractionDimensions> dims =
      linalg::inferContractionDims(op);
  return isa<linalg::MatmulOp, linalg::BatchMatmulOp>(op.getOperation()) ||
         (succeeded(dims) && !dims->m.empty() && !dims->n.empty());
}

SmallVector<linalg::LinalgOp> wavetune::findContractions(Operation *root) {
  SmallVector<linalg::LinalgOp> ops;
  root->walk([&](linalg::LinalgOp op) {
    if (isContraction(op))
      ops.push_back(op);
  });
  return ops;
}

/// Looks through a cast that keeps the (signed) value.
static Value beforeExtension(Value value) {
  Operation *op = value.getDefiningOp();
  return isa_and_nonnull<arith::ExtFOp, arith::ExtSIOp>(op) ? op->getOperand(0)
                                                            : value;
}

static bool isMultiplyAdd(Block &body) {
  Operation *add = body.getTerminator()->getOperand(0).getDefiningOp();
  Value sum = body.getArgument(2);
  if (!isa_and_nonnull<arith::AddFOp, arith::AddIOp>(add) ||
      !llvm::is_contained(add->getOperands(), sum))
    return false;
  Operation *multiply =
      add->getOperand(add->getOperand(0) == sum ? 1 : 0).getDefiningOp();
  if (!isa_and_nonnull<arith::MulFOp, arith::MulIOp>(multiply))
    return false;
  Value x = beforeExtension(multiply->getOperand(0)),
        y = beforeExtension(multiply->getOperand(1));
  Value a = body.getArgument(0), b = body.getArgument(1);
  return ((x == a && y == b) || (x == b && y == a)) &&
         llvm::all_of(body.without_terminator(),
                      [](Operation &op) { return isMemoryEffectFree(&op); });
}

/// `view` as one matrix, whose rows are all of its leading dimensions. `other`
/// has the same ones, and may know the sizes that are dynamic here.
static Expected<ShapedType> joinRows(View &view, ShapedType other) {
  ArrayRef<int64_t> shape = view.type.getShape();
  if (auto stride = std::exchange(view.strides.betweenMatrices, std::nullopt);
      stride &&
      llvm::count(shape.drop_back(2), 1) + 2 != int64_t(shape.size()) &&
      (*stride % view.strides.pitch ||
       *stride / view.strides.pitch != shape.end()[-2]))
    return makeError("the rows of {0} are not evenly spaced", Type(view.type));
  int64_t rows = 1;
  for (auto [own, stated] :
       llvm::zip_equal(shape.drop_back(), other.getShape().drop_back())) {
    int64_t size = ShapedType::isDynamic(own) ? stated : own;
    if (ShapedType::isDynamic(size) || ShapedType::isDynamic(rows))
      rows = ShapedType::kDynamic;
    else if (llvm::MulOverflow(rows, size, rows))
      return makeError("it has too many rows");
  }
  return RankedTensorType::get({rows, shape.back()},
                               view.type.getElementType());
}

/// C is [batch..., m, n].
static Expected<LinalgGemm> matchViews(View a, View b, View c, AffineExpr k,
                                       Fp8Kind fp8,
                                       const DynamicSizes &dynamic) {
  ArrayRef<AffineExpr> batch = ArrayRef(c.indices).drop_back(2);
  AffineExpr m = c.indices[batch.size()], n = c.indices.back();
  auto endsWith = [](const View &view, AffineExpr row, AffineExpr column) {
    return ArrayRef(view.indices).take_back(2) == ArrayRef({row, column});
  };
  auto hasBatch = [&](const View &view) {
    return ArrayRef(view.indices).drop_back(2) == batch;
  };
  GemmProblem problem = {.transA = endsWith(a, k, m),
                         .transB = endsWith(b, n, k),
                         .accumulate = true};
  auto refuse = [] {
    return makeError(
        "an input is broadcast, or its batch dimensions do not come first");
  };
  if (!(problem.transA || endsWith(a, m, k)) ||
      !(problem.transB || endsWith(b, k, n)) || !hasBatch(a))
    return refuse();
  OperandTypes types = {a.type, b.type, c.type};
  bool isOneB = allAre(b.type.getShape().drop_back(2), 1);
  if (isOneB && !problem.transA) {
    WT_TRY(types[0], joinRows(a, c.type));
    WT_TRY(types[2], joinRows(c, a.type));
    types[1] = RankedTensorType::get(b.type.getShape().take_back(2),
                                     b.type.getElementType());
  } else if (!hasBatch(b)) {
    return refuse();
  }
  WT_TRY(problem, withOperands(problem, types, fp8, dynamic));
  problem.lda = a.strides.pitch;
  problem.ldb = b.strides.pitch;
  problem.ldc = c.strides.pitch;
  problem.strideA = a.strides.betweenMatrices;
  problem.strideB = b.strides.betweenMatrices;
  problem.strideC = c.strides.betweenMatrices;
  WT_CHECK(problem.verifySizes());
  problem.normalize();
  WT_CHECK(problem.verifyOptions());
  llvm::append_range(a.passed, b.passed);
  return LinalgGemm{.problem = problem,
                    .a = a.source,
                    .b = b.source,
                    .c = c.source,
                    .offsetA = a.offset,
                    .offsetB = b.offset,
                    .passed = a.passed};
}

Expected<LinalgGemm> wavetune::matchGemm(linalg::LinalgOp op,
                                         const DynamicSizes &dynamic,
                                         bool throughViews) {
  if (!op.hasPureTensorSemantics() && !op.hasPureBufferSemantics())
    return makeError("it mixes tensors and memrefs");
  if (op.getNumDpsInputs() != 2 || op.getNumDpsInits() != 1 ||
      !isMultiplyAdd(*op.getBlock()))
    return makeError("its body is not a plain signed multiply and add");

  SmallVector<AffineMap> maps = op.getIndexingMapsArray();
  ArrayRef<AffineExpr> result = maps[2].getResults();
  SmallVector<unsigned> reductions;
  op.getReductionDims(reductions);
  if (result.size() < 2 || reductions.size() != 1 ||
      op.getNumLoops() != result.size() + 1 ||
      !maps[2].isProjectedPermutation() ||
      maps[2].isFunctionOfDim(reductions[0]) ||
      std::min(maps[0].getNumResults(), maps[1].getNumResults()) < 2)
    return makeError("it does not have one M, one N and one K dimension");
  // A is the input that has m.
  int a = llvm::is_contained(maps[0].getResults(), result.end()[-2]) ? 0 : 1;
  auto viewsOfInput = [&](int input) {
    SmallVector<View> views = viewsOf(op->getOperand(input), maps[input]);
    llvm::erase_if(views, [&](const View &view) {
      return !view.passed.empty() &&
             (!throughViews || !lastsUntil(view.source, op));
    });
    return views;
  };
  SmallVector<View> viewsOfA = viewsOfInput(a), viewsOfB = viewsOfInput(1 - a);
  std::string reason;
  for (const View &b : llvm::reverse(viewsOfB)) {
    for (const View &each : llvm::reverse(viewsOfA)) {
      Expected<LinalgGemm> gemm =
          matchViews(each, b, plainView(op->getOperand(2), maps[2]),
                     getAffineDimExpr(reductions[0], op.getContext()),
                     fp8KindOf(op), dynamic);
      if (gemm)
        return gemm;
      reason = toString(gemm.takeError());
    }
  }
  return makeError("{0}", reason);
}
