// A database's records as rows.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_DRIVER_ENTRYROWS_H
#define WAVETUNE_DRIVER_ENTRYROWS_H

#include "wavetune/Database/KernelEntry.h"
#include "wavetune/Database/OtherEntry.h"
#include "wavetune/Database/Standing.h"
#include "wavetune/Driver/Results.h"

namespace wavetune {

/// A row with the fields of a key.
Row keyRow(const Target &target, const AnyProblem &problem, Family family);

Row trialRow(const Trial &trial);

Row otherRow(const OtherEntry &entry);
Row kernelRow(const KernelEntry &entry);
ArrayRef<StringRef> kernelColumns();

/// Counts the trials that a lookup would pass over.
struct UnusableTrials {
  void check(const Trial &trial);
  void warn() const;

  int64_t count = 0;
  std::string first;
};

/// Warns, once, if a lookup would pass over any of `trials`. Returns how many.
int64_t warnOfUnusable(ArrayRef<Trial> trials);

class EntryMarks {
public:
  /// `source` is the entry that `row` shows or has used, if there is one.
  void mark(Row &row, const std::optional<Trial> &source) {
    row["stale"] = source && !whyStale(*source).empty();
    if (!source)
      return;
    if (isScripted(*source))
      row["scripted"] = true;
    warnings.note(*source);
  }

  void warn() const { llvm::for_each(warnings.messages(), reportWarning); }

private:
  EntryWarnings warnings;
};

} // namespace wavetune

#endif // WAVETUNE_DRIVER_ENTRYROWS_H
