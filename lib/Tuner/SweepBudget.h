// Chooses which outcomes of a sweep are timed, when not all may be.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_LIB_TUNER_SWEEPBUDGET_H
#define WAVETUNE_LIB_TUNER_SWEEPBUDGET_H

#include "wavetune/Tuner/Sweep.h"

namespace wavetune {

/// `chooseGuarded` over the outcomes of `kernel`. If they exceed the budget,
/// the guided strategy picks among them first, from one sample on each
/// workload. The guard never sees those samples, so picking does not bias it.
Expected<GuardResult> chooseWithinBudget(const SweptKernel &kernel,
                                         const SweepOptions &options,
                                         const GuardOptions &guard,
                                         TakeSample take);

} // namespace wavetune

#endif // WAVETUNE_LIB_TUNER_SWEEPBUDGET_H
