// What a sweep saw of each candidate, as its kernel's entry keeps it.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_DATABASE_SWEEPPOINT_H
#define WAVETUNE_DATABASE_SWEEPPOINT_H

#include "wavetune/Support/Error.h"

#include <optional>
#include <string>
#include <vector>

namespace wavetune {

/// One distinct kernel of a sweep. What is not known is absent.
struct SweepPoint {
  /// `MIN,MAX`, or `none` for the untuned kernel.
  std::string pair;
  /// The waves per EU that it reaches, and the registers that it spills.
  std::optional<double> occupancy, spills;
  /// Geometric means over the workloads.
  std::optional<double> speedup, microseconds;

  auto operator<=>(const SweepPoint &) const = default;
};

/// `PAIR OCCUPANCY SPILLS SPEEDUP US` for each point, joined by `;`, with `-`
/// for what is not known.
std::string toString(ArrayRef<SweepPoint> points);
Expected<std::vector<SweepPoint>> parseSweepPoints(StringRef text);

} // namespace wavetune

#endif // WAVETUNE_DATABASE_SWEEPPOINT_H
