// Makes scripted time pass on the wall clock too, at no cost in CPU time.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_TEST_STANDIN_SLEEP_H
#define WAVETUNE_TEST_STANDIN_SLEEP_H

#include "Settings.h"

#include <thread>

namespace wavetune::standin {

inline void sleepThrough(double microseconds) {
  static const int factor = number("SLEEP", 0);
  std::this_thread::sleep_for(
      std::chrono::duration<double, std::micro>(factor * microseconds));
}

} // namespace wavetune::standin

#endif // WAVETUNE_TEST_STANDIN_SLEEP_H
