// Tells whether an MLIR kernel has changed since it was measured.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_CODEGEN_FINGERPRINT_H
#define WAVETUNE_CODEGEN_FINGERPRINT_H

#include "llvm/ADT/SetVector.h"

#include <string>

namespace mlir {
class Operation;
} // namespace mlir

namespace wavetune {

/// `kernel`, and the functions and globals that it uses, however indirectly.
llvm::SetVector<mlir::Operation *> symbolsReachedFrom(mlir::Operation *kernel);

/// Changes when the body of `kernel`, or of a function that it calls, does. It
/// ignores locations and the functions' own attributes.
std::string fingerprintOf(mlir::Operation *kernel);

} // namespace wavetune

#endif // WAVETUNE_CODEGEN_FINGERPRINT_H
