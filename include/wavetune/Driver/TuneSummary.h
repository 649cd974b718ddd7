// The lines with which `tune` ends.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_DRIVER_TUNESUMMARY_H
#define WAVETUNE_DRIVER_TUNESUMMARY_H

#include "wavetune/Driver/Results.h"
#include "wavetune/Formats/ProblemList.h"

namespace wavetune {

/// `text` as one word of a command for the user to paste.
std::string shellWord(StringRef text);

/// What has been tuned and gained, what has not, and what to run next.
Expected<std::string> summarizeTuning(StringRef databasePath,
                                      const ProblemList &list,
                                      ArrayRef<Target> targets,
                                      ArrayRef<Row> rows);

} // namespace wavetune

#endif // WAVETUNE_DRIVER_TUNESUMMARY_H
