// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "wavetune/Ops/Gemm/Linalg/Coverage.h"

#include "wavetune/Ops/Gemm/Ranges.h"

#include "mlir/Dialect/Linalg/IR/LinalgInterfaces.h"

using namespace mlir;
using namespace wavetune;

void Coverage::take(const GemmProblem &problem) {
  ++taken;
  takenFlops +=
      (problem.hasRange() ? problem.at(usualMostRows) : problem).flops();
}

void Coverage::leave(Operation *op) {
  ++left;
  auto structured = dyn_cast_if_present<linalg::LinalgOp>(op);
  if (!structured || structured.hasDynamicShape() ||
      !structured.getShapesToLoopsMap()) {
    ++uncounted;
    return;
  }
  double flops = 2;
  for (int64_t size : structured.getStaticLoopRanges())
    flops *= double(size);
  leftFlops += flops;
}

std::string Coverage::describe() const {
  std::string text =
      llvm::formatv("{0} of {1} matmuls taken", taken, taken + left);
  if (takenFlops + leftFlops > 0)
    text += llvm::formatv(", with {0}% of {1} FLOPs",
                          int(100 * (takenFlops / (takenFlops + leftFlops))),
                          uncounted ? "the known" : "their");
  if (uncounted)
    text += llvm::formatv("; {0} that are left have unknown sizes", uncounted);
  return text;
}
