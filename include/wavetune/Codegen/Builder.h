// Kernels as MLIR. The driver and the passes both build and lower them here.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_CODEGEN_BUILDER_H
#define WAVETUNE_CODEGEN_BUILDER_H

#include "wavetune/Codegen/Compile.h"

#include "mlir/IR/Builders.h"
#include "mlir/IR/DialectRegistry.h"

namespace wavetune {

/// Adds the dialects and interfaces that kernels are built and lowered with.
void registerKernelDialects(mlir::DialectRegistry &registry);

/// The MLIR type that stands for `type`.
mlir::Type toMlirType(ElementType type, Fp8Kind fp8,
                      mlir::MLIRContext *context);

/// Builds the kernels that `planGemm` names, for valid parameters. The result
/// is not in any block: a `gpu.module`, or for a host a `builtin.module` of
/// `llvm.func`s, of which the last is the kernel.
mlir::Operation *buildGemm(mlir::Location location, const GemmProblem &problem,
                           const GemmParams &params, const Target &target);

/// Lowers and compiles a copy of what `buildGemm` returned.
Expected<std::string> compileKernels(mlir::Operation *kernels,
                                     const Target &target, Emit emit);

} // namespace wavetune

#endif // WAVETUNE_CODEGEN_BUILDER_H
