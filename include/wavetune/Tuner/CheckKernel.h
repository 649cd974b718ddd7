// Everything that can be proved of an AMD kernel with no GPU.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_TUNER_CHECKKERNEL_H
#define WAVETUNE_TUNER_CHECKKERNEL_H

#include "wavetune/Emulator/VerifyGemm.h"
#include "wavetune/Target/Probe.h"

namespace wavetune {

struct KernelCheck {
  /// Its bank conflicts hold for the final instructions.
  Verification emulation;
  int spills = 0;
  /// What is wrong with the kernel; empty if nothing is.
  std::vector<std::string> findings;
};

/// Compiles the kernels, emulates their IR and scans their final instructions.
Expected<KernelCheck> checkKernel(const GemmProblem &problem,
                                  const GemmParams &params,
                                  const Target &target);
/// The same for a probe, whose instructions must also hold its work.
Expected<KernelCheck> checkKernel(const Probe &probe, const Target &target);

} // namespace wavetune

#endif // WAVETUNE_TUNER_CHECKKERNEL_H
