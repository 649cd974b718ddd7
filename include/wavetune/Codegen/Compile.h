// Turns a problem and its parameters into code. Users need no MLIR header.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_CODEGEN_COMPILE_H
#define WAVETUNE_CODEGEN_COMPILE_H

#include "wavetune/Gemm/Params.h"
#include "wavetune/Gemm/Problem.h"

namespace wavetune {

/// How far compilation goes.
enum class Emit : uint8_t {
  /// The builder's output.
  Mlir,
  /// The optimised LLVM IR that goes to instruction selection.
  Llvm,
  Assembly,
  /// An AMD code object, or a shared library for the host.
  Binary,
};

/// Builds and lowers the kernels that `planGemm` names, or says why the
/// parameters are not valid. Linking resets LLVM's global options, so one
/// process must not compile on two threads at once.
Expected<std::string> compileGemm(const GemmProblem &problem,
                                  const GemmParams &params,
                                  const Target &target, Emit emit);

} // namespace wavetune

#endif // WAVETUNE_CODEGEN_COMPILE_H
