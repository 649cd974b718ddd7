// A limit on a whole run's time, and each problem's share of it.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_TUNER_TIMELIMIT_H
#define WAVETUNE_TUNER_TIMELIMIT_H

#include "wavetune/Support/Error.h"

#include <chrono>

namespace wavetune {

class TimeLimit {
public:
  using Clock = std::chrono::steady_clock;

  /// Reads a length such as `90s`, `10m`, `1.5h` or `1h30m`. A bare number is
  /// in seconds.
  static Expected<TimeLimit> parse(StringRef text, Clock::time_point start);

  /// When the next problem must stop searching. It has one of `parts` equal
  /// parts of what is left, less the time for its final race.
  Clock::time_point nextDeadline(double parts, Clock::time_point now) const;

  /// When this share of the time that is left will have passed.
  Clock::time_point after(double share, Clock::time_point now) const {
    return now + std::chrono::round<Clock::duration>((end - now) * share);
  }

private:
  explicit TimeLimit(Clock::time_point end) : end(end) {}

  Clock::time_point end;
};

} // namespace wavetune

#endif // WAVETUNE_TUNER_TIMELIMIT_H
