// What a run gives: rows, files and a count of failures.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_DRIVER_RESULTS_H
#define WAVETUNE_DRIVER_RESULTS_H

#include "wavetune/Ops/Gemm/Problem.h"
#include "wavetune/Runtime/Timing.h"
#include "wavetune/Support/Files.h"

namespace wavetune {

/// One result. A field that has no value is left out.
using Row = llvm::json::Object;

/// `text`, which may not be UTF-8, as a field of a `Row`.
llvm::json::Value textField(StringRef text);

/// Fails if `path` is an SQLite file, which no output may replace.
Error checkNotDatabase(StringRef path);

/// `replaceFile`, for anything but a database.
Error writeFile(StringRef path, StringRef content);
Error writeFile(StringRef path, WriteContent write);

/// Counts the problems that fail while the rest go on.
class Failures {
public:
  /// Reports `error` under `subject`, and returns its message.
  std::string add(StringRef subject, Error error);
  /// "N of `total` problems failed", or a success if none did.
  Error summarize(size_t total) const;

private:
  size_t count = 0;
};

/// Takes the rows of a run, which may go on to fail.
using ShowRows = llvm::function_ref<Error(ArrayRef<Row>)>;

double teraflops(const GemmProblem &problem, const Timing &timing);

/// Sets the fields `tflops`, `us` and `spread`.
void addTiming(Row &row, const GemmProblem &problem, const Timing &timing);

} // namespace wavetune

#endif // WAVETUNE_DRIVER_RESULTS_H
