// Turns the types of an op's operands into a problem.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_OPS_GEMM_LINALG_GEMMOPERANDS_H
#define WAVETUNE_OPS_GEMM_LINALG_GEMMOPERANDS_H

#include "wavetune/Ops/Gemm/Problem.h"

#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/Operation.h"

namespace wavetune {

struct DynamicSizes {
  /// What stands in for a dynamic batch dimension, M, N and K; 0 for nothing.
  /// Then the rows of one matrix become the usual range.
  std::array<int64_t, 4> values = {};
  /// If not 0, M is a range from this up.
  int64_t leastM = 0;
};
/// Their names, as in a config line.
constexpr std::array<StringRef, 4> sizeNames = {"g", "m", "n", "k"};

/// A, B and C, each with the same batch dimensions first.
using OperandTypes = std::array<mlir::ShapedType, 3>;

/// Returns `layout`, whose transposes are set, with sizes and element types.
Expected<GemmProblem> withOperands(GemmProblem layout,
                                   const OperandTypes &types, Fp8Kind fp8,
                                   DynamicSizes dynamic);

/// The encoding of 8-bit floats that the operands of `op` use.
Fp8Kind fp8KindOf(mlir::Operation *op);

/// Every combination of sizes that `dims` stand for; there is at least one.
Expected<std::vector<DynamicSizes>> parseDims(ArrayRef<StringRef> dims);

} // namespace wavetune

#endif // WAVETUNE_OPS_GEMM_LINALG_GEMMOPERANDS_H
