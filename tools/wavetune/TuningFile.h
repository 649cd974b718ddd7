// The tuning file that `tune -o` appends to and `bench -t` reads.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_TOOLS_WAVETUNE_TUNINGFILE_H
#define WAVETUNE_TOOLS_WAVETUNE_TUNINGFILE_H

#include "Testbed.h"

#include "wavetune/Database/Lookup.h"
#include "wavetune/Formats/RocMlirTsv.h"

namespace wavetune {

/// Fails if both `-o -` and `--json` are given.
Error checkOneStandardOutput(const Arguments &args);

class TuningFileWriter {
public:
  /// Appends a header to `-o`. Refuses a file that holds something else.
  static Expected<TuningFileWriter> open(const Arguments &args);

  /// Writes `row` at once, so that an interrupted run keeps what it found.
  Error append(const TuningRow &row);

private:
  explicit TuningFileWriter(StringRef path) : path(path) {}
  Error write(StringRef text) const;

  StringRef path;
};

/// Fails if, for `problem`, the file at `path` has a rocMLIR `perfConfig` and
/// no row of ours. `ours` is how our parameters matched in it.
Error refusePerfConfig(StringRef path, const Database &file,
                       const Target &target, const GemmProblem &problem,
                       Match ours);

} // namespace wavetune

#endif // WAVETUNE_TOOLS_WAVETUNE_TUNINGFILE_H
