// What is known of a GEMM's space before anything is timed.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_LIB_TUNER_GEMMHINTS_H
#define WAVETUNE_LIB_TUNER_GEMMHINTS_H

#include "wavetune/Database/Database.h"
#include "wavetune/Gemm/Params.h"
#include "wavetune/Search/Guided.h"

namespace wavetune {

/// The parameters as the numbers that a strategy sees.
PointTable tableOf(ArrayRef<GemmParams> points);

/// The trials of one key as a prior, thinned out if they are many. Those that
/// `target` cannot read are left out.
PriorTrials priorOf(ArrayRef<Trial> trials, const Target &target);

} // namespace wavetune

#endif // WAVETUNE_LIB_TUNER_GEMMHINTS_H
