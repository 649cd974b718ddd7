// How much of a model's matrix multiplications is taken.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_OPS_GEMM_LINALG_COVERAGE_H
#define WAVETUNE_OPS_GEMM_LINALG_COVERAGE_H

#include "wavetune/Ops/Gemm/Problem.h"

#include "mlir/IR/Operation.h"

namespace wavetune {

class Coverage {
public:
  void take(const GemmProblem &problem);
  /// `op` may be null, for one that could not be read.
  void leave(mlir::Operation *op);

  /// Such as "36 of 48 matmuls taken, with 97% of their FLOPs".
  std::string describe() const;

private:
  int64_t taken = 0, left = 0, uncounted = 0;
  double takenFlops = 0, leftFlops = 0;
};

} // namespace wavetune

#endif // WAVETUNE_OPS_GEMM_LINALG_COVERAGE_H
