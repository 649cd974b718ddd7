// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "OverlapCheck.h"

#include "wavetune/Ops/Gemm/Linalg/Elementwise.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/Dialect/Math/Transforms/Passes.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

using namespace mlir;
using namespace wavetune;

/// From the first element of `buffer` to the end of the last.
static Value emitBytes(DeviceOps &ops, Value buffer) {
  auto type = cast<MemRefType>(buffer.getType());
  Value elements = ops.index(1);
  if (type.areTrailingDimsContiguous(type.getRank())) {
    elements = ops.productOfSizes(buffer, type.getRank());
  } else {
    SmallVector<int64_t> strides = type.getStridesAndOffset().first;
    for (auto [i, stride] : llvm::enumerate(strides)) {
      Value last = ops.createOrFold<arith::SubIOp>(
          ops.createOrFold<memref::DimOp>(buffer, int64_t(i)), ops.index(1));
      elements = ops.createOrFold<arith::AddIOp>(
          elements, ops.createOrFold<arith::MulIOp>(last, ops.index(stride)));
    }
  }
  return ops.createOrFold<arith::MulIOp>(
      elements, ops.index(type.getElementTypeBitWidth() / 8));
}

/// Whether `input` ends before `output` starts, or starts after it ends.
static Value emitApart(DeviceOps &ops, Value input, Value output) {
  auto endsBefore = [&](Value first, Value second) -> Value {
    Value bytes = emitBytes(ops, first);
    Value end = arith::AddIOp::create(ops, ops.addressOf(first), bytes);
    return arith::CmpIOp::create(ops, arith::CmpIPredicate::ule, end,
                                 ops.addressOf(second));
  };
  Value before = endsBefore(input, output), after = endsBefore(output, input);
  return arith::OrIOp::create(ops, before, after);
}

/// Leaves only ops that need no pass and no library beyond the kernel's own.
static void emitLoops(OpBuilder &builder, ArrayRef<Operation *> originals) {
  IRRewriter rewriter(builder);
  Block *block = builder.getInsertionBlock();
  for (Operation *original : originals) {
    auto copy = cast<linalg::LinalgOp>(builder.clone(*original));
    rewriter.setInsertionPoint(copy);
    if (succeeded(linalg::linalgOpToLoops(rewriter, copy)))
      rewriter.eraseOp(copy);
  }
  RewritePatternSet patterns(builder.getContext());
  auto callsLibrary = [](StringRef name) {
    return name == "erf" || name == "tanh" || name == "exp";
  };
  populateMathAlgebraicSimplificationPatterns(patterns);
  populateMathF32ExpansionPatterns(patterns, callsLibrary);
  populateMathPolynomialApproximationPatterns(patterns, callsLibrary);
  SmallVector<Operation *> all;
  block->walk([&](Operation *op) { all.push_back(op); });
  std::ignore =
      applyOpPatternsGreedily(all, std::move(patterns),
                              GreedyRewriteConfig().setStrictness(
                                  GreedyRewriteStrictness::ExistingAndNewOps));
}

void wavetune::unlessOverlapping(DeviceOps &ops, Operation *op,
                                 const LinalgGemm &gemm, bool canLoop,
                                 llvm::function_ref<void()> emitKernel) {
  Value apart;
  Operands operands = gemm.problem.operands();
  SmallVector<Value> values = gemm.values();
  for (auto [operand, input] : llvm::zip_equal(operands, values)) {
    if (!input || operand.isWritten() || !isa<MemRefType>(gemm.c.getType()) ||
        areApart(input, gemm.c))
      continue;
    Value next = emitApart(ops, input, gemm.c);
    apart = apart ? arith::AndIOp::create(ops, apart, next) : next;
  }
  if (apart && !canLoop)
    cf::AssertOp::create(ops, apart,
                         "wavetune: the output of a GEMM overlaps its input");
  if (!apart || !canLoop)
    return emitKernel();

  auto choice = scf::IfOp::create(ops, apart, /*withElseRegion=*/true);
  OpBuilder::InsertionGuard guard(ops);
  ops.setInsertionPoint(choice.thenYield());
  emitKernel();
  ops.setInsertionPoint(choice.elseYield());
  SmallVector<Operation *> originals = {gemm.start, op};
  llvm::append_range(originals, gemm.epilogue);
  emitLoops(ops, ArrayRef(originals).drop_front(!gemm.start));
}
