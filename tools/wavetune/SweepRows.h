// What `wavetune sweep` prints.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_TOOLS_WAVETUNE_SWEEPROWS_H
#define WAVETUNE_TOOLS_WAVETUNE_SWEEPROWS_H

#include "Output.h"
#include "wavetune/Tuner/Sweep.h"

namespace wavetune {

/// Says on standard error which pairs collapsed or were dropped.
void reportPairs(const SweptKernel &kernel);

/// Prints a row for each outcome and workload. `runtime` says what timed them.
void printSweep(const Arguments &args, ArrayRef<SweptKernel> kernels,
                const Target &target, StringRef runtime);

} // namespace wavetune

#endif // WAVETUNE_TOOLS_WAVETUNE_SWEEPROWS_H
