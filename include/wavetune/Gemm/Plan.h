// How a GEMM's kernels are started.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_GEMM_PLAN_H
#define WAVETUNE_GEMM_PLAN_H

#include "wavetune/Gemm/Params.h"
#include "wavetune/Gemm/Problem.h"
#include "wavetune/Target/Launch.h"

#include <vector>

namespace wavetune {

/// The launches of one GEMM, in order. Each kernel takes four pointers: to
/// dense A, B and C, and to a workspace that the caller owns, whose content
/// does not matter. With a bias, a fifth points to that. On AMD all are aligned
/// to 16 bytes.
struct GemmPlan {
  std::vector<Launch> launches;
  int64_t workspaceBytes = 0;
};

/// How many pointers each kernel of `problem` takes.
inline int pointerCountOf(const GemmProblem &problem) {
  return problem.bias ? 5 : 4;
}

/// The plan for valid parameters.
GemmPlan planGemm(const GemmProblem &problem, const GemmParams &params,
                  const Target &target);

} // namespace wavetune

#endif // WAVETUNE_GEMM_PLAN_H
