// Recognises the `linalg` ops that are GEMMs.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_LIB_TRANSFORMS_LINALGGEMM_H
#define WAVETUNE_LIB_TRANSFORMS_LINALGGEMM_H

#include "wavetune/Gemm/Problem.h"

#include "mlir/Dialect/Linalg/IR/LinalgInterfaces.h"

namespace wavetune {

/// `c += a x b`.
struct LinalgGemm {
  GemmProblem problem;
  mlir::Value a, b, c;
};

/// The ops under `root` that a user would call a matrix multiplication.
SmallVector<mlir::linalg::LinalgOp> findContractions(mlir::Operation *root);

/// Fails, with the reason, unless `op` computes exactly a `GemmProblem`.
Expected<LinalgGemm> matchGemm(mlir::linalg::LinalgOp op, Fp8Kind fp8);

} // namespace wavetune

#endif // WAVETUNE_LIB_TRANSFORMS_LINALGGEMM_H
