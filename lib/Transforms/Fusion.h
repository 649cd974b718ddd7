// Finds the ops around a GEMM that its kernel can do as well.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_LIB_TRANSFORMS_FUSION_H
#define WAVETUNE_LIB_TRANSFORMS_FUSION_H

#include "LinalgGemm.h"

namespace wavetune {

/// Returns `gemm`, which `op` computes, with the start of zeros or of a bias,
/// the bias add and the activation that are safe to fuse. No IR changes, and
/// the target plays no part, so that `-c` and the passes agree.
LinalgGemm fuseNeighbours(mlir::linalg::LinalgOp op, LinalgGemm gemm);

} // namespace wavetune

#endif // WAVETUNE_LIB_TRANSFORMS_FUSION_H
