// Takes a baseline by running `hipblaslt-bench`.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_TOOLS_WAVETUNE_COMPARERUN_H
#define WAVETUNE_TOOLS_WAVETUNE_COMPARERUN_H

#include "Output.h"
#include "wavetune/Report/Baseline.h"

namespace wavetune {

/// Times each of `problems` with the library. One that fails goes to
/// `failures`, and the rest go on. `fp8` chooses the spelling of 8-bit floats.
Expected<Baseline> runHipblasltBench(const Arguments &args,
                                     ArrayRef<GemmProblem> problems,
                                     Fp8Kind fp8, Failures &failures);

} // namespace wavetune

#endif // WAVETUNE_TOOLS_WAVETUNE_COMPARERUN_H
