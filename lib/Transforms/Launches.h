// Starts the kernels of a GEMM, choosing among a range's at run time.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_LIB_TRANSFORMS_LAUNCHES_H
#define WAVETUNE_LIB_TRANSFORMS_LAUNCHES_H

#include "DeviceOps.h"
#include "GemmChoice.h"

namespace wavetune {

using KernelsOf =
    llvm::function_ref<mlir::Operation *(const GemmChoice &, const Bucket &)>;

/// The most that any bucket needs.
int64_t workspaceBytesOf(const GemmChoice &choice);

/// `buffers` has one for each operand, or its address as an index, or null
/// where it has no memory. With a range, C's buffer says how many rows there
/// are, which may be any number.
void emitLaunches(DeviceOps &ops, const GemmChoice &choice,
                  ArrayRef<mlir::Value> buffers, KernelsOf kernelsOf);

} // namespace wavetune

#endif // WAVETUNE_LIB_TRANSFORMS_LAUNCHES_H
