// Runs the guided strategy on a space whose every time is known.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_SEARCH_REPLAY_H
#define WAVETUNE_SEARCH_REPLAY_H

#include "wavetune/Search/Guided.h"

namespace wavetune {

struct ReplayResult {
  /// The row of each trial, in order.
  std::vector<size_t> tried;
  /// The fastest of them, unless all failed.
  std::optional<size_t> best;
  /// The longest that one proposal took.
  double slowestChoiceMs = 0;
};

/// Spends `options.budget` trials, or one on each point if that is fewer. The
/// strategy sees a time only for a point that it proposed, and proposes `batch`
/// points ahead of what it has seen.
ReplayResult replay(const PriorTrials &space, const GuidedOptions &options,
                    size_t batch = 1);

} // namespace wavetune

#endif // WAVETUNE_SEARCH_REPLAY_H
