// The time that a new trial or entry is stamped with.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_DATABASE_CLOCK_H
#define WAVETUNE_DATABASE_CLOCK_H

#include <chrono>
#include <cstdint>

namespace wavetune {

inline int64_t microsecondsSince1970() {
  return std::chrono::system_clock::now().time_since_epoch() /
         std::chrono::microseconds(1);
}

} // namespace wavetune

#endif // WAVETUNE_DATABASE_CLOCK_H
