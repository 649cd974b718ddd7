// The `stale` field of results, and one warning for all of a command's.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_TOOLS_WAVETUNE_STALEMARKS_H
#define WAVETUNE_TOOLS_WAVETUNE_STALEMARKS_H

#include "Output.h"

#include "wavetune/Database/Stale.h"

#include <set>

namespace wavetune {

class StaleMarks {
public:
  /// `source` is the entry that `row` shows or has used, if there is one.
  void mark(Row &row, const std::optional<Trial> &source) {
    bool stale = source && !whyStale(*source).empty();
    row["stale"] = stale;
    if (stale && problems.insert(source->problem).second && !first)
      first = source;
  }

  void warn() const {
    if (first)
      reportWarning(describeStale(*first, problems.size()));
  }

private:
  std::optional<Trial> first;
  std::set<GemmProblem> problems;
};

/// A table needs the column `stale` only if some row is.
inline SmallVector<StringRef> withStaleColumn(ArrayRef<StringRef> columns,
                                              ArrayRef<Row> rows) {
  SmallVector<StringRef> shown(columns);
  if (llvm::any_of(rows, [](const Row &row) {
        return row.getBoolean("stale").value_or(false);
      }))
    shown.push_back("stale");
  return shown;
}

} // namespace wavetune

#endif // WAVETUNE_TOOLS_WAVETUNE_STALEMARKS_H
