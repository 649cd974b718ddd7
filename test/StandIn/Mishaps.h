// What goes wrong over a long run, and outlives one process.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_TEST_STANDIN_MISHAPS_H
#define WAVETUNE_TEST_STANDIN_MISHAPS_H

#include "wavetune/Support/Error.h"

namespace wavetune::standin {

/// The fault of the GEMMs in the code object with this hash, if any.
std::string faultByHash(uint64_t hash);
/// Notes that a GEMM's code object is being loaded onto `device`.
void countLoad(int device);
bool isBroken(int device);

/// By how much the device has slowed down.
double driftFactor();

/// Brackets a timed span, and logs one that overlaps another process's.
void watchForOverlap(int device, bool starts);

} // namespace wavetune::standin

#endif // WAVETUNE_TEST_STANDIN_MISHAPS_H
