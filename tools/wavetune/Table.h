// Text in columns that fit a width.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_TOOLS_WAVETUNE_TABLE_H
#define WAVETUNE_TOOLS_WAVETUNE_TABLE_H

#include "wavetune/Support/Error.h"

#include <vector>

namespace wavetune {

struct Column {
  std::string name;
  std::vector<std::string> cells;
  /// Whether it may go below the table if all of its cells are alike.
  bool isText = false;
};

/// Nothing is cut off. To fit `width`, names are split over lines, then text
/// that all rows share moves below the table, and then the widest cells wrap.
void printColumns(llvm::raw_ostream &os, std::vector<Column> columns,
                  size_t width);

} // namespace wavetune

#endif // WAVETUNE_TOOLS_WAVETUNE_TABLE_H
