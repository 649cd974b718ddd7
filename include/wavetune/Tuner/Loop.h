// The tuning loop: propose, compile, check, time, store, and choose a winner.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_TUNER_LOOP_H
#define WAVETUNE_TUNER_LOOP_H

#include "wavetune/Search/Strategy.h"
#include "wavetune/Tuner/CompilePool.h"
#include "wavetune/Tuner/Tunable.h"

namespace wavetune {

struct LoopOptions {
  /// The most points to have tried, in this run and earlier ones together.
  std::optional<size_t> budget;
  /// Whether to measure again the points that have a result.
  bool retune = false;
  /// Told how many of this run's trials are done, and how many it will make.
  std::function<void(size_t done, size_t total)> onProgress;
};

struct Tuned {
  size_t point = 0;
  Timing timing;
  /// The points that this run tried, and how many of them failed.
  size_t trials = 0;
  size_t failures = 0;
  /// The points whose results came from earlier runs.
  size_t reused = 0;
};

/// Stores each trial as soon as it is made, so a run that is interrupted can be
/// resumed. Fails if no point works.
Expected<Tuned> tune(Tunable &tunable, Strategy &strategy, CompilePool &pool,
                     const LoopOptions &options);

} // namespace wavetune

#endif // WAVETUNE_TUNER_LOOP_H
