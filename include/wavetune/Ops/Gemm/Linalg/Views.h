// Where the numbers of a GEMM's operand really lie.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_OPS_GEMM_LINALG_VIEWS_H
#define WAVETUNE_OPS_GEMM_LINALG_VIEWS_H

#include "wavetune/Support/Error.h"

#include "mlir/IR/AffineMap.h"
#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/Operation.h"

namespace wavetune {

/// As in `GemmProblem`, so the default is dense.
struct Strides {
  int64_t pitch = 0;
  std::optional<int64_t> betweenMatrices;
};

/// Nothing if a GEMM's leading dimension and batch stride cannot say them.
std::optional<Strides> stridesOf(mlir::MemRefType type);

/// One way to read an operand.
struct View {
  mlir::Value source;
  /// The shape that is read, and its index in each dimension, from the loops.
  mlir::ShapedType type;
  SmallVector<mlir::AffineExpr> indices;
  Strides strides = {};
  /// In elements, from the start of `source`.
  int64_t offset = 0;
  /// The ops between `source` and the operand.
  SmallVector<mlir::Operation *> passed = {};
};

/// The operand as it is.
View plainView(mlir::Value operand, mlir::AffineMap map);

/// That, and then what a transpose, a broadcast or a slice has made it from,
/// and so on.
SmallVector<View> viewsOf(mlir::Value operand, mlir::AffineMap map);

/// Whether `tensor` is the same just before `last` as where it was made. One
/// from `to_tensor` is only a view of a buffer, which may change or be freed.
bool lastsUntil(mlir::Value tensor, mlir::Operation *last);

} // namespace wavetune

#endif // WAVETUNE_OPS_GEMM_LINALG_VIEWS_H
