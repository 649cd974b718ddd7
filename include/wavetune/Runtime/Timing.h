// Turns noisy samples into a time that is worth storing.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_RUNTIME_TIMING_H
#define WAVETUNE_RUNTIME_TIMING_H

#include "wavetune/Support/Error.h"

#include "llvm/ADT/STLFunctionalExtras.h"

#include <optional>
#include <vector>

namespace wavetune {

/// A GPU goes through this much data before it meets any again: twice the
/// 256 MB that an MI300X caches.
constexpr int64_t rotationBytes = int64_t(512) << 20;

/// How long a race lasts at most, unless its kernels are slow.
constexpr int64_t raceMicroseconds = 1'000'000;

struct Timing {
  /// The median time of one run.
  double microseconds = 0;
  /// The interquartile range of the samples over their median.
  double spread = 0;
  int samples = 0;
  /// Whether buffers rotated, so that no run found its inputs in a cache.
  bool coldCaches = false;
};

/// Runs kernel number `kernel` `runs` times, and returns the microseconds that
/// they took together.
using Stopwatch = llvm::function_ref<Expected<double>(size_t kernel, int runs)>;

/// Warms kernel 0 up, and samples it until its median is stable, its share of
/// time is spent, or it is clearly slower than `toBeatMicroseconds`.
Expected<Timing> timeAlone(Stopwatch stopwatch,
                           std::optional<double> toBeatMicroseconds);

/// Samples `count` kernels in turns, so that drift hits all alike.
Expected<std::vector<Timing>> timeInterleaved(Stopwatch stopwatch,
                                              size_t count);

} // namespace wavetune

#endif // WAVETUNE_RUNTIME_TIMING_H
