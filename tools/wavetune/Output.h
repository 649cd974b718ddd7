// Results on standard output.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_TOOLS_WAVETUNE_OUTPUT_H
#define WAVETUNE_TOOLS_WAVETUNE_OUTPUT_H

#include "Arguments.h"
#include "wavetune/Driver/Results.h"

namespace wavetune {

/// Whether keys, parameters and warnings are wanted in full.
bool showsEverything(const Arguments &args);

/// With `--json`, prints every field of `rows` as one array. Otherwise prints
/// a table of those `columns` that some row has; `stale` only if some row is.
void printRows(const Arguments &args, ArrayRef<StringRef> columns,
               ArrayRef<Row> rows);

/// The same for more rows than memory should hold. A long table comes in parts.
class RowStream {
public:
  RowStream(const Arguments &args, ArrayRef<StringRef> columns);
  void add(Row row);
  /// The rows that follow go to a table of their own.
  void startTable(ArrayRef<StringRef> next);
  void finish();
  bool hasPrinted = false;

private:
  void printTable();

  SmallVector<StringRef> columns;
  bool isWide;
  std::optional<llvm::json::OStream> json;
  std::vector<Row> table;
};

/// The same with the `runtime` of a GPU, and any `reason`.
void printTimedRows(const Arguments &args, const Target &target,
                    ArrayRef<StringRef> columns, ArrayRef<Row> rows);

Error flushStandardOutput();

} // namespace wavetune

#endif // WAVETUNE_TOOLS_WAVETUNE_OUTPUT_H
