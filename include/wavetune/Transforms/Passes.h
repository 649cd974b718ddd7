// wavetune's MLIR passes; `Passes.td` describes them.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_TRANSFORMS_PASSES_H
#define WAVETUNE_TRANSFORMS_PASSES_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace wavetune {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "wavetune/Transforms/Passes.h.inc"

/// Marks a `gpu.module` of ours with the target that it was built for.
constexpr llvm::StringLiteral targetAttrName = "wavetune.target";

} // namespace wavetune

#endif // WAVETUNE_TRANSFORMS_PASSES_H
