// The strides and sizes of a host kernel that follow from its parameters.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_GEMM_HOSTSHAPE_H
#define WAVETUNE_GEMM_HOSTSHAPE_H

#include "wavetune/Gemm/Params.h"
#include "wavetune/Gemm/Problem.h"

namespace wavetune {

/// Sizes and strides are in elements.
struct HostShape {
  HostShape(const GemmProblem &problem, const HostParams &params,
            const HostIsa &isa);

  static constexpr int64_t lineBytes = 64;
  static constexpr int64_t lineElements = lineBytes / 4;

  GemmProblem problem;
  HostParams params;
  int64_t lanes;
  /// A dimension of size 1 gets stride 1, as it is dense either way.
  int64_t aStrideM, aStrideK, bStrideK, bStrideN;
  /// The register tile, and the block of B, cut down to the problem.
  int64_t tileM, tileN, blockK, blockN;

  /// B is packed into panels of `tileN` columns, and A one tile row at a time.
  int64_t packedPanelElements() const;
  int64_t packedBElements() const;
  int64_t packedAStride() const;
  /// With room to align the start to a cache line.
  int64_t workspaceBytes() const;
};

} // namespace wavetune

#endif // WAVETUNE_GEMM_HOSTSHAPE_H
