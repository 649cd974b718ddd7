// One start of one kernel.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_TARGET_LAUNCH_H
#define WAVETUNE_TARGET_LAUNCH_H

#include <array>
#include <cstdint>
#include <string>

namespace wavetune {

struct Launch {
  std::string symbol;
  /// In blocks. A host kernel is one call, with a grid and a block of ones.
  std::array<uint32_t, 3> grid = {1, 1, 1};
  /// In threads.
  std::array<uint32_t, 3> block = {1, 1, 1};
};

} // namespace wavetune

#endif // WAVETUNE_TARGET_LAUNCH_H
