// A database, and how it compares, as one page that opens offline.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_REPORT_HTML_H
#define WAVETUNE_REPORT_HTML_H

#include "wavetune/Formats/ArchJson.h"
#include "wavetune/Formats/ProblemList.h"
#include "wavetune/Report/Baseline.h"

#include "llvm/Support/JSON.h"

namespace wavetune {

struct ReportOptions {
  /// Keeps the entries of this processor, and is the target of lookups. Without
  /// it, problems are looked up on each target that has an entry.
  std::optional<Target> target;
  /// The problems to look up, besides the baseline's, with their calls.
  ProblemList list;
  std::optional<Baseline> baseline;
  /// Each device takes those that are its own.
  std::vector<Peaks> peaks;
  /// Phrases that say what the report was made from.
  std::vector<std::string> sources;
};

Error writeHtmlReport(llvm::raw_ostream &os, const Database &database,
                      const ReportOptions &options);

/// Writes the object that the scripts in `Page/` read.
Error writePageData(llvm::json::OStream &out, const Database &database,
                    const ReportOptions &options);

} // namespace wavetune

#endif // WAVETUNE_REPORT_HTML_H
