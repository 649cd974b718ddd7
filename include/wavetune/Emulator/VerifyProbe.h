// Checks an AMD probe's output, with no GPU.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_EMULATOR_VERIFYPROBE_H
#define WAVETUNE_EMULATOR_VERIFYPROBE_H

#include "wavetune/Emulator/Emulator.h"
#include "wavetune/Target/Probe.h"

namespace wavetune {

/// Runs the first and the last block of `ir`, the LLVM IR of `probe`. Each must
/// write its own share of the output, and a memory probe's must move its share
/// of the bytes.
Expected<Faults> verifyProbe(StringRef ir, const Probe &probe,
                             const Processor &processor);

} // namespace wavetune

#endif // WAVETUNE_EMULATOR_VERIFYPROBE_H
