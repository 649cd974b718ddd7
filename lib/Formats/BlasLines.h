// Telling the headers, rows and command lines of a benchmark's log from its
// other lines.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_LIB_FORMATS_BLASLINES_H
#define WAVETUNE_LIB_FORMATS_BLASLINES_H

#include "wavetune/Support/Csv.h"

#include "llvm/Support/StringSaver.h"

namespace wavetune {

/// `line` without the blanks, quotes and empty cells that a spreadsheet adds.
StringRef withoutPadding(StringRef line);

/// The names of a benchmark's header, without the `[0]:`; none if `line` is no
/// such header.
std::optional<CsvRow> parseBenchHeader(StringRef line);

/// The cells of `line`, without the `[0]:`.
std::vector<std::string> splitBenchLine(StringRef line, char separator);

/// A command line of either benchmark. A switch has the value "1".
struct BenchCommand {
  StringRef library;
  std::vector<std::string> flags;
  std::vector<StringRef> values;
};

/// Finds the command wherever it starts in `line`.
std::optional<BenchCommand> parseBenchCommand(StringRef line);

/// Whether `line` is a call in either library's profile: a YAML flow mapping.
bool isProfiledCall(StringRef line);

/// Such a line as the command that would repeat its call.
Expected<BenchCommand> parseProfiledCall(StringRef line,
                                         llvm::StringSaver &texts);

} // namespace wavetune

#endif // WAVETUNE_LIB_FORMATS_BLASLINES_H
