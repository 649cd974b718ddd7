// Reading a text file a line at a time.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_SUPPORT_LINES_H
#define WAVETUNE_SUPPORT_LINES_H

#include "wavetune/Support/Error.h"

#include "llvm/ADT/STLFunctionalExtras.h"

namespace wavetune {

constexpr size_t maxLineBytes = size_t(1) << 20;

/// Calls `visit` with each line of `path` (`-` is standard input), which may be
/// gzipped, without its ending (LF, CRLF or CR) and without a UTF-8 byte order
/// mark. It stops at the first error, and puts the file and line before its
/// message. If the file has been read already, `contents` is its text.
Error forEachLine(StringRef path, llvm::function_ref<Error(StringRef)> visit,
                  std::optional<StringRef> contents = std::nullopt);

/// What messages call `path`.
inline StringRef displayName(StringRef path) {
  return path == "-" ? "<stdin>" : path;
}

/// Takes a bad row's error, which has its file and line, and returns it to end
/// the reading or consumes it to go on.
using BadRowHandler = llvm::function_ref<Error(Error)>;

/// As `forEachLine`, but `onBadRow`, if there is one, gets the errors of
/// `visit`.
Error forEachLineOrSkip(StringRef path,
                        llvm::function_ref<Error(StringRef)> visit,
                        BadRowHandler onBadRow);

/// Fails, with the cure, unless `text` is UTF-8 with no NUL.
Error checkIsText(StringRef text);

/// `text` in quotes for a message: shortened, with odd bytes escaped.
std::string quote(StringRef text);

} // namespace wavetune

#endif // WAVETUNE_SUPPORT_LINES_H
