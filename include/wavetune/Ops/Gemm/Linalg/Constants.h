// Weights that are known at compile time.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_OPS_GEMM_LINALG_CONSTANTS_H
#define WAVETUNE_OPS_GEMM_LINALG_CONSTANTS_H

#include "wavetune/Ops/Gemm/Linalg/LinalgGemm.h"

namespace wavetune {

/// The elements of an `arith.constant`, or of a constant `memref.global`.
/// Null for any other value, and where the file has left the numbers out.
mlir::ElementsAttr constantElements(mlir::Value value);

/// The bytes of `constantElements`; those of one element if all are the same.
ArrayRef<char> bytesOf(mlir::Attribute elements);

/// Whether the host can multiply by a packed copy of B instead.
bool canPackB(const LinalgGemm &gemm);

/// The bytes of the `constantElements` of B, as `problem` takes them packed.
std::vector<char> packConstant(mlir::ElementsAttr b,
                               const GemmProblem &problem);

} // namespace wavetune

#endif // WAVETUNE_OPS_GEMM_LINALG_CONSTANTS_H
