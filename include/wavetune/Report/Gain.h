// What tuning has gained over the cost model's choice.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_REPORT_GAIN_H
#define WAVETUNE_REPORT_GAIN_H

#include "wavetune/Database/Trial.h"

namespace wavetune {

/// The cost model's choice for the key of `entry`, a GEMM's; empty if it has
/// none.
std::string untunedParams(const Trial &entry);

/// Only trials that were taken as `entry` was can be set beside it.
bool isTakenAlike(const Trial &trial, const Trial &entry);

/// The untuned time over that of `entry`, from the `trials` of its key. It is
/// 1 where the two differ by no more than their noise.
std::optional<double> gainOverUntuned(const Trial &entry,
                                      ArrayRef<Trial> trials);

} // namespace wavetune

#endif // WAVETUNE_REPORT_GAIN_H
