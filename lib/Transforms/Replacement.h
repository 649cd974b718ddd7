// Puts calls or launches in the place of GEMMs.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_LIB_TRANSFORMS_REPLACEMENT_H
#define WAVETUNE_LIB_TRANSFORMS_REPLACEMENT_H

#include "Launches.h"

namespace wavetune {

/// What is emitted around a GPU's launches.
struct GpuConventions {
  /// Copy each operand that is not known to be device memory.
  bool copy;
  /// Chain the `gpu` ops by tokens.
  bool async;
};

/// Whether `operand` is a memref in the global address space, or from
/// `gpu.alloc`.
bool isOnDevice(mlir::Value operand);

/// Replaces the ops of each choice by starts of the `kernelsOf` its buckets,
/// and erases what only they used.
void replaceGemms(mlir::ModuleOp module, ArrayRef<GemmChoice> choices,
                  GpuConventions gpu, mlir::SymbolTableCollection &symbols,
                  KernelsOf kernelsOf);

} // namespace wavetune

#endif // WAVETUNE_LIB_TRANSFORMS_REPLACEMENT_H
