// Checks a GEMM's kernels against a reference, with no GPU.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_EMULATOR_VERIFYGEMM_H
#define WAVETUNE_EMULATOR_VERIFYGEMM_H

#include "wavetune/Emulator/Emulator.h"
#include "wavetune/Gemm/Params.h"
#include "wavetune/Gemm/Problem.h"

namespace wavetune {

struct Verification {
  Faults faults;
  /// Of the main kernel's first block.
  BankConflicts conflicts;
  LdsInstructions ldsInstructions;
  /// The tiles of C that were computed and checked, of all that there are.
  int64_t tilesChecked = 0;
  int64_t tiles = 0;
};

/// Runs `ir`, the LLVM IR of the kernels for valid `params`. A large problem
/// runs a sample of its tiles, with the corners among them.
Expected<Verification> verifyGemm(StringRef ir, const GemmProblem &problem,
                                  const AmdParams &params,
                                  const Target &target);

} // namespace wavetune

#endif // WAVETUNE_EMULATOR_VERIFYGEMM_H
