// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Launches.h"

#include "wavetune/Ops/Gemm/Space.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace wavetune;

int64_t wavetune::workspaceBytesOf(const GemmChoice &choice) {
  int64_t bytes = 0;
  for (const auto &[problem, params] : choice.buckets)
    bytes = std::max(bytes,
                     planGemm(problem, params, choice.target).workspaceBytes);
  return bytes;
}

namespace {
struct Launcher {
  /// `rows` is null for a fixed M.
  void start(const Bucket &bucket, ArrayRef<Value> addresses, Value rows) const;
  void choose(ArrayRef<Bucket> buckets, ArrayRef<Value> addresses,
              Value rows) const;
  void loopOverRows(ArrayRef<Value> addresses, Value rows) const;

  Value isAtMost(Value size, int64_t most) const {
    return arith::CmpIOp::create(ops, arith::CmpIPredicate::ule, size,
                                 ops.index(most));
  }

  DeviceOps &ops;
  const GemmChoice &choice;
  KernelsOf kernelsOf;
};
} // namespace

void Launcher::start(const Bucket &bucket, ArrayRef<Value> addresses,
                     Value rows) const {
  SmallVector<Value> arguments;
  for (auto [operand, address] :
       llvm::zip_equal(bucket.problem.operands(), addresses))
    arguments.push_back(operand.isPointer() ? ops.toPointer(address)
                                            : ops.toSizeArgument(rows));
  for (const Launch &each :
       planGemm(bucket.problem, bucket.params, choice.target).launches)
    ops.launch(kernelsOf(choice, bucket), each, arguments, rows);
}

void Launcher::choose(ArrayRef<Bucket> buckets, ArrayRef<Value> addresses,
                      Value rows) const {
  if (buckets.size() == 1) {
    start(buckets.front(), addresses, rows);
    return ops.wait();
  }
  size_t half = buckets.size() / 2;
  auto branch =
      scf::IfOp::create(ops, isAtMost(rows, buckets[half - 1].problem.m),
                        /*withElseRegion=*/true);
  OpBuilder::InsertionGuard guard(ops);
  ops.setInsertionPoint(branch.thenYield());
  choose(buckets.take_front(half), addresses, rows);
  ops.setInsertionPoint(branch.elseYield());
  choose(buckets.drop_front(half), addresses, rows);
}

/// More rows than the range has are computed in several parts.
void Launcher::loopOverRows(ArrayRef<Value> addresses, Value rows) const {
  const GemmProblem &range = choice.gemm.problem;
  ops.wait();
  Value step =
      arith::SelectOp::create(ops, isAtMost(rows, range.m), ops.index(range.m),
                              ops.index(range.m / alignedRows * alignedRows));
  auto loop = scf::ForOp::create(ops, ops.index(0), rows, step);
  OpBuilder::InsertionGuard guard(ops);
  ops.setInsertionPointToStart(loop.getBody());
  Value first = loop.getInductionVar();
  SmallVector<Value> moved(addresses);
  for (auto [address, one, two] :
       llvm::zip_equal(moved, range.at(1).operands(), range.at(2).operands()))
    if (int64_t perRow = two.bytes() - one.bytes())
      address = arith::AddIOp::create(
          ops, address, arith::MulIOp::create(ops, first, ops.index(perRow)));
  choose(choice.buckets, moved,
         arith::MinUIOp::create(ops, step,
                                arith::SubIOp::create(ops, rows, first)));
}

void wavetune::emitLaunches(DeviceOps &ops, const GemmChoice &choice,
                            ArrayRef<Value> buffers, KernelsOf kernelsOf) {
  const LinalgGemm &gemm = choice.gemm;
  SmallVector<Value> addresses;
  for (Value buffer : buffers)
    addresses.push_back(!buffer                      ? ops.index(0)
                        : buffer.getType().isIndex() ? buffer
                                                     : ops.addressOf(buffer));
  for (auto [which, offset] : {std::pair(GemmProblem::A, gemm.offsetA),
                               std::pair(GemmProblem::B, gemm.offsetB)})
    if (offset)
      addresses[which] = arith::AddIOp::create(
          ops, addresses[which],
          ops.index(offset * byteSize(gemm.problem.aType)));
  Launcher launcher = {ops, choice, kernelsOf};
  if (!gemm.problem.hasRange())
    return launcher.start(choice.buckets.front(), addresses, nullptr);
  Value c = buffers[GemmProblem::C];
  launcher.loopOverRows(
      addresses,
      ops.productOfSizes(c, cast<ShapedType>(c.getType()).getRank() - 1));
}
