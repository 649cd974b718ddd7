// Recognises the `linalg` ops that are GEMMs.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_LIB_TRANSFORMS_LINALGGEMM_H
#define WAVETUNE_LIB_TRANSFORMS_LINALGGEMM_H

#include "GemmOperands.h"

#include "mlir/Dialect/Linalg/IR/LinalgInterfaces.h"

namespace wavetune {

/// `c += a x b`.
struct LinalgGemm {
  GemmProblem problem;
  mlir::Value a, b, c;
};

/// Whether a user would call `op` a matrix multiplication.
bool isContraction(mlir::linalg::LinalgOp op);
/// Those ops under `root`.
SmallVector<mlir::linalg::LinalgOp> findContractions(mlir::Operation *root);

/// Fails, with the reason, unless `op` computes exactly a `GemmProblem`.
/// Without `dynamic`, all sizes must be static.
Expected<LinalgGemm>
matchGemm(mlir::linalg::LinalgOp op, Fp8Kind fp8,
          const std::optional<DynamicSizes> &dynamic = std::nullopt);

} // namespace wavetune

#endif // WAVETUNE_LIB_TRANSFORMS_LINALGGEMM_H
