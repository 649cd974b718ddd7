// A limit on a whole run's time, and each problem's share of it.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "wavetune/Tuner/TimeLimit.h"

#include "wavetune/Runtime/Timing.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"

using namespace wavetune;

/// A year, which is far from overflowing the clock.
constexpr double maxSeconds = 365 * 24 * 3600;

/// 0 if `text` is not a length of time.
static double secondsOf(StringRef text) {
  double seconds = 0;
  for (StringRef rest = text; !rest.empty(); rest = rest.ltrim()) {
    StringRef digits = rest.substr(0, rest.find_first_not_of("0123456789."));
    rest = rest.drop_front(digits.size()).ltrim();
    StringRef unit = rest.take_while(llvm::isAlpha);
    rest = rest.drop_front(unit.size());
    double scale = llvm::StringSwitch<double>(unit)
                       .CaseLower("ms", 1e-3)
                       .CasesLower({"s", "sec"}, 1)
                       .CasesLower({"m", "min"}, 60)
                       .CaseLower("h", 3600)
                       .CaseLower("d", 24 * 3600)
                       .Default(digits == text ? 1 : 0);
    double count = 0;
    if (scale == 0 || digits.empty() || !llvm::to_float(digits, count))
      return 0;
    seconds += count * scale;
  }
  return seconds;
}

Expected<TimeLimit> TimeLimit::parse(StringRef text, Clock::time_point start) {
  double seconds = secondsOf(text.trim());
  if (seconds <= 0 || seconds > maxSeconds)
    return makeError("--time-limit takes a time above zero and up to 365d, "
                     "such as 90s, 10m or 1h30m, not '{0}'",
                     text);
  return TimeLimit(start + std::chrono::round<Clock::duration>(
                               std::chrono::duration<double>(seconds)));
}

TimeLimit::Clock::time_point
TimeLimit::nextDeadline(double parts, Clock::time_point now) const {
  auto share = std::chrono::round<Clock::duration>((end - now) / parts);
  Clock::duration race = std::chrono::microseconds(raceMicroseconds);
  return now + std::max(share - race, Clock::duration::zero());
}
