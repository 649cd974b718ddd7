// The tuning loop, with a table for a device.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "wavetune/Search/Replay.h"

#include <chrono>

using namespace wavetune;

ReplayResult wavetune::replay(const PriorTrials &space,
                              const GuidedOptions &options, size_t batch) {
  using Clock = std::chrono::steady_clock;
  std::unique_ptr<Strategy> strategy =
      createGuidedStrategy(space.points, options);
  size_t trials = std::min(options.budget, space.times.size());
  ReplayResult result;
  for (size_t trial = 0; trial < trials; ++trial) {
    while (result.tried.size() < std::min(trials, trial + batch)) {
      Clock::time_point start = Clock::now();
      std::optional<size_t> row = strategy->propose();
      if (!row)
        return result;
      result.tried.push_back(*row);
      std::chrono::duration<double, std::milli> took = Clock::now() - start;
      result.slowestChoiceMs = std::max(result.slowestChoiceMs, took.count());
    }
    size_t row = result.tried[trial];
    std::optional<double> time = space.times[row];
    strategy->observe(row, time);
    if (time && (!result.best || time < space.times[*result.best]))
      result.best = row;
  }
  return result;
}
