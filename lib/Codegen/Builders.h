// The builder of each kind of target.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_LIB_CODEGEN_BUILDERS_H
#define WAVETUNE_LIB_CODEGEN_BUILDERS_H

#include "Emitter.h"
#include "wavetune/Codegen/Compile.h"
#include "wavetune/Gemm/AmdShape.h"
#include "wavetune/Gemm/HostShape.h"
#include "wavetune/Gemm/Plan.h"

namespace wavetune {

/// Compiles what `build` returns, in a context of its own.
Expected<std::string>
buildAndCompile(const Target &target, Emit emit,
                llvm::function_ref<mlir::Operation *(mlir::Location)> build);

/// A module whose last op is a function of `pointerCount` pointers. That runs
/// `part` for each number below `threads`, in parallel, and then `finish`.
mlir::Operation *
buildHostKernel(Emitter &emitter, StringRef symbol, const Target &target,
                int pointerCount, int64_t threads,
                llvm::function_ref<void(mlir::ValueRange, Int)> part,
                llvm::function_ref<void(mlir::ValueRange)> finish = {});
mlir::Operation *buildHostGemm(Emitter &emitter, const HostShape &shape,
                               const Target &target, const GemmPlan &plan);
mlir::Operation *buildAmdGemm(Emitter &emitter, const AmdShape &shape,
                              const Target &target, const GemmPlan &plan);

} // namespace wavetune

#endif // WAVETUNE_LIB_CODEGEN_BUILDERS_H
