// Chooses which points of a space to try, and in what order.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_SEARCH_STRATEGY_H
#define WAVETUNE_SEARCH_STRATEGY_H

#include <cstddef>
#include <memory>
#include <optional>

namespace wavetune {

/// A point is a position in a list, so a strategy serves any kind of space.
class Strategy {
public:
  virtual ~Strategy() = default;

  /// A point that was neither proposed nor observed before, or nothing when
  /// there is none. Several may be proposed before the first is observed.
  virtual std::optional<size_t> propose() = 0;

  /// Tells the time of `point`, or with no time that it failed. It may come
  /// from an earlier run, and so never have been proposed.
  virtual void observe(size_t point, std::optional<double> time) = 0;
};

/// Walks a list of `size` points from its start.
std::unique_ptr<Strategy> createInOrderStrategy(size_t size);

} // namespace wavetune

#endif // WAVETUNE_SEARCH_STRATEGY_H
