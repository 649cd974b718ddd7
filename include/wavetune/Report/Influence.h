// How much each parameter of a kernel mattered in its sweep.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_REPORT_INFLUENCE_H
#define WAVETUNE_REPORT_INFLUENCE_H

#include "wavetune/Database/KernelEntry.h"

namespace wavetune {

struct Influence {
  std::string parameter, bestValue;
  /// The time with its worst value over that with its best, other things equal.
  double factor = 1;
};

/// The trials among `all` of the sweep that has chosen `entry`.
std::vector<const KernelEntry *> trialsBehind(const KernelEntry &entry,
                                              ArrayRef<KernelEntry> all);

/// Fits the time as a product with a factor for each value. The greatest comes
/// first.
std::vector<Influence> influencesIn(ArrayRef<const KernelEntry *> trials);

} // namespace wavetune

#endif // WAVETUNE_REPORT_INFLUENCE_H
