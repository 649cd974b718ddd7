// The one place that says which problems an op stands for. `-c` and every pass
// ask it, and the target plays no part, so they cannot disagree.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_OPS_GEMM_LINALG_GEMMMATCHER_H
#define WAVETUNE_OPS_GEMM_LINALG_GEMMMATCHER_H

#include "wavetune/Ops/Gemm/Linalg/Fusion.h"

namespace wavetune {

/// The two ways to read one op.
struct GemmReadings {
  LinalgGemm alone;
  /// With the ops around it; the same as `alone` if none can be fused.
  LinalgGemm fused;
};

/// Takes the contractions of one module, in the order of `findContractions`.
class GemmMatcher {
public:
  /// Fails, with the reason, unless `op` computes exactly a `GemmProblem`.
  Expected<GemmReadings> match(mlir::linalg::LinalgOp op,
                               const DynamicSizes &dynamic = {}) {
    WT_TRY(LinalgGemm direct, matchGemm(op, dynamic, /*throughViews=*/true));
    return GemmReadings{
        llvm::expectedToOptional(matchGemm(op, dynamic, /*throughViews=*/false))
            .value_or(direct),
        fuseNeighbours(op, direct, claims)};
  }

private:
  FusionClaims claims;
};

} // namespace wavetune

#endif // WAVETUNE_OPS_GEMM_LINALG_GEMMMATCHER_H
