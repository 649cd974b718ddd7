// Sorts more keys than memory should hold.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_LIB_DATABASE_KEYORDER_H
#define WAVETUNE_LIB_DATABASE_KEYORDER_H

#include "Tables.h"

namespace wavetune {

/// Keeps sorted runs of ids, and merges them as it is asked.
class KeyOrder {
public:
  static Expected<KeyOrder> read(Tables tables);

  /// The id of the next key in the order of `listedBefore`, if there is one.
  Expected<std::optional<int64_t>> next(Tables tables);

private:
  struct Run {
    /// The key of the last id, which is the next.
    Trial head;
    std::vector<int64_t> ids;
  };

  std::vector<Run> runs;
};

} // namespace wavetune

#endif // WAVETUNE_LIB_DATABASE_KEYORDER_H
