// Finds the ops around a GEMM that its kernel can do as well.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_OPS_GEMM_LINALG_FUSION_H
#define WAVETUNE_OPS_GEMM_LINALG_FUSION_H

#include "wavetune/Ops/Gemm/Linalg/LinalgGemm.h"

namespace wavetune {

/// What the GEMMs that have been fused so far rely on.
class FusionClaims {
public:
  /// Whether `gemm`, which `op` computes, takes nothing that they need.
  bool allow(mlir::Operation *op, const LinalgGemm &gemm) const;
  void add(mlir::Operation *op, const LinalgGemm &gemm);

private:
  llvm::DenseSet<mlir::Operation *> fused;
  /// The tensors that kernels read as a bias or a scale, and those that they
  /// never store.
  llvm::DenseSet<mlir::Value> vectors, skipped;
};

/// Returns `gemm`, which `op` computes, with the start of zeros or of a bias,
/// the scales, bias add, activation and rounding that are safe to fuse, and
/// claims those. No IR changes.
LinalgGemm fuseNeighbours(mlir::linalg::LinalgOp op, LinalgGemm gemm,
                          FusionClaims &claims);

} // namespace wavetune

#endif // WAVETUNE_OPS_GEMM_LINALG_FUSION_H
