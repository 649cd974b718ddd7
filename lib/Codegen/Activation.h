// ReLU and GELU as plain arithmetic, for every target.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_LIB_CODEGEN_ACTIVATION_H
#define WAVETUNE_LIB_CODEGEN_ACTIVATION_H

#include "Emitter.h"
#include "wavetune/Gemm/Problem.h"

namespace wavetune {

/// `x` is an f32 or a vector of them. There is no branch, division or library
/// call. A NaN stays one, and a GELU is within 4e-7 before its last rounding.
Value applyActivation(Emitter &emitter, Value x, Activation activation);

} // namespace wavetune

#endif // WAVETUNE_LIB_CODEGEN_ACTIVATION_H
