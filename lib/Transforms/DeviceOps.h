// Emits allocations, copies and launches, for a host or a GPU.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_LIB_TRANSFORMS_DEVICEOPS_H
#define WAVETUNE_LIB_TRANSFORMS_DEVICEOPS_H

#include "wavetune/Support/Error.h"
#include "wavetune/Target/Launch.h"

#include "mlir/IR/Builders.h"
#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/SymbolTable.h"

namespace wavetune {

/// Says of `gpu.launch_func` and `gpu.wait` that they only read and write
/// memory. Upstream does not, and its deallocation then refuses the function.
void registerGpuEffects(mlir::DialectRegistry &registry);

class DeviceOps : public mlir::ImplicitLocOpBuilder {
public:
  /// Inserts before `place`. With `async`, GPU ops form a chain until `wait`.
  DeviceOps(mlir::Location location, mlir::Operation *place, bool onHost,
            bool async)
      : ImplicitLocOpBuilder(location, place), onHost(onHost),
        async(async && !onHost) {}

  mlir::Value index(int64_t number);
  /// The dynamic sizes of a buffer.
  SmallVector<mlir::Value> sizesOf(mlir::Value buffer);
  /// Of its first `dimensions`.
  mlir::Value productOfSizes(mlir::Value buffer, int64_t dimensions);

  mlir::Value allocateOnHost(mlir::ShapedType like, mlir::ValueRange sizes);
  mlir::Value allocate(mlir::ShapedType like, mlir::ValueRange sizes);
  /// The address of a copy of the constant `buffer` that stays on the GPU.
  /// `content` tells it from other constants of its size.
  mlir::Value upload(mlir::Value buffer, ArrayRef<char> content,
                     mlir::SymbolTable &symbols);
  void release(mlir::Value buffer);
  void releaseOnHost(mlir::Value buffer);
  void copy(mlir::Value from, mlir::Value to);
  /// Of the first element, as an index.
  mlir::Value addressOf(mlir::Value buffer);
  /// An index as a kernel takes it.
  mlir::Value toPointer(mlir::Value address);
  mlir::Value toSizeArgument(mlir::Value size);
  /// `size` is what the grid grows with, if it does.
  void launch(mlir::Operation *kernels, const Launch &launch,
              mlir::ValueRange arguments, mlir::Value size);
  void wait();

  /// Later passes see a buffer as used where its address is taken, and not in
  /// the kernel. A region keeps the two together; without it, they let the
  /// buffer be overwritten or freed before the kernel runs.
  void inRegion(llvm::function_ref<void()> emitBody);

  const bool onHost, async;

private:
  /// Creates a `gpu` op whose arguments start with its token's type and its
  /// dependencies.
  template <typename Op, typename... Arguments>
  Op chain(Arguments... rest);
  mlir::ValueRange dependencies();
  mlir::Type tokenType();

  mlir::Value token;
};

} // namespace wavetune

#endif // WAVETUNE_LIB_TRANSFORMS_DEVICEOPS_H
