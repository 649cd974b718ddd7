// The dynamic sizes of tensors that lowering never makes.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_LIB_TRANSFORMS_TENSORSIZES_H
#define WAVETUNE_LIB_TRANSFORMS_TENSORSIZES_H

#include "GemmChoice.h"

namespace wavetune {

class TensorSizes {
public:
  /// Makes each `tensor.dim` of an op that `choices` replace ask elsewhere.
  explicit TensorSizes(ArrayRef<GemmChoice> choices);

  /// The dynamic ones, in their order.
  SmallVector<mlir::Value> of(mlir::ImplicitLocOpBuilder &builder,
                              mlir::Value tensor) const;

private:
  mlir::Value sizeOf(mlir::ImplicitLocOpBuilder &builder, mlir::Value tensor,
                     int64_t dimension) const;

  llvm::SetVector<mlir::Operation *> replaced;
};

} // namespace wavetune

#endif // WAVETUNE_LIB_TRANSFORMS_TENSORSIZES_H
