// Recognises the `linalg` ops that are GEMMs.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_OPS_GEMM_LINALG_LINALGGEMM_H
#define WAVETUNE_OPS_GEMM_LINALG_LINALGGEMM_H

#include "wavetune/Ops/Gemm/Linalg/Formula.h"
#include "wavetune/Ops/Gemm/Linalg/GemmOperands.h"

#include "mlir/Dialect/Linalg/IR/LinalgInterfaces.h"

namespace wavetune {

/// `problem` on these operands.
struct LinalgGemm {
  GemmProblem problem;
  mlir::Value a, b, c, bias;
  Multiplier scaleA, scaleB;
  /// The elements before the first that is read, where the op has a slice.
  int64_t offsetA = 0, offsetB = 0;
  /// The ops that made the op's own inputs from `a` and `b`.
  SmallVector<mlir::Operation *> passed;
  /// The fused op that fills a memref C, and those that follow, in order.
  mlir::Operation *start = nullptr;
  SmallVector<mlir::Operation *> epilogue;

  /// One for each of the problem's operands; null for the workspace, for M, and
  /// for a scale that is only a constant.
  SmallVector<mlir::Value> values() const;
  /// What the epilogue reads; any may be null.
  std::array<mlir::Value, 3> vectors() const {
    return {bias, scaleA.value, scaleB.value};
  }
};

/// Whether a user would call `op` a matrix multiplication.
bool isContraction(mlir::linalg::LinalgOp op);
/// Whether both of its inputs are matrices, and neither only a vector.
bool multipliesMatrices(mlir::linalg::LinalgOp op);

/// Those ops under `root`.
SmallVector<mlir::linalg::LinalgOp> findContractions(mlir::Operation *root);

/// Fails, with the reason, unless `op` computes exactly a `GemmProblem`.
/// With `throughViews`, the inputs are what the op's own are `viewsOf`.
Expected<LinalgGemm> matchGemm(mlir::linalg::LinalgOp op,
                               const DynamicSizes &dynamic, bool throughViews);

} // namespace wavetune

#endif // WAVETUNE_OPS_GEMM_LINALG_LINALGGEMM_H
