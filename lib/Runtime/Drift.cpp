// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "wavetune/Runtime/Drift.h"

#include <algorithm>

using namespace wavetune;

static double medianOfThree(const double *times) {
  auto [low, high] = std::minmax(times[0], times[1]);
  return std::clamp(times[2], low, high);
}

std::optional<Drift::Change> Drift::add(double microseconds) {
  times.push_back(microseconds);
  if (times.size() < 3)
    return std::nullopt;
  Change change = {medianOfThree(times.data()),
                   medianOfThree(&times[times.size() - 3])};
  double ratio =
      std::max(change.now / change.before, change.before / change.now);
  if (ratio <= reported * (1 + threshold))
    return std::nullopt;
  reported = ratio;
  return change;
}
