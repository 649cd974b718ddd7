// What the `db` commands share.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_TOOLS_WAVETUNE_DBCOMMON_H
#define WAVETUNE_TOOLS_WAVETUNE_DBCOMMON_H

#include "Output.h"

#include "wavetune/Database/KernelEntry.h"
#include "wavetune/Database/OtherEntry.h"

namespace wavetune {

/// `--family`, if it is given.
Expected<std::optional<Family>> readFamily(const Arguments &args);

/// A row with the fields of a key.
Row keyRow(const Target &target, const GemmProblem &problem, Family family);

Row trialRow(const Trial &trial);

Row otherRow(const OtherEntry &entry);
Row kernelRow(const KernelEntry &entry);
ArrayRef<StringRef> kernelColumns();

Expected<std::optional<Target>> readTargetIfGiven(const Arguments &args);

/// Counts the trials that a lookup would pass over.
struct UnusableTrials {
  void check(const Trial &trial);
  void warn() const;

  int64_t count = 0;
  std::string first;
};

/// Warns, once, if a lookup would pass over any of `trials`. Returns how many.
int64_t warnOfUnusable(ArrayRef<Trial> trials);

} // namespace wavetune

#endif // WAVETUNE_TOOLS_WAVETUNE_DBCOMMON_H
