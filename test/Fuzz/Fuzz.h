// How a parser becomes a fuzz target.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_TEST_FUZZ_FUZZ_H
#define WAVETUNE_TEST_FUZZ_FUZZ_H

#include "wavetune/Support/Error.h"

#include <map>

namespace wavetune::fuzz {

/// Returns the parser's error if it refuses `input`, and aborts on a fault.
using Function = Error (*)(StringRef input);

std::map<StringRef, Function> &targets();

/// One at namespace scope adds a target.
struct Register {
  Register(StringRef name, Function function) { targets()[name] = function; }
};

/// Aborts unless `promise` holds.
void require(bool holds, const char *promise);

/// Aborts unless a parser takes what our own writer wrote.
template <typename T>
T readBack(Expected<T> value) {
  if (!value)
    llvm::report_fatal_error(
        withContext("cannot read back", value.takeError()));
  return std::move(*value);
}

/// This process's own directory.
std::string scratchDirectory();

/// Writes a file under `scratchDirectory`, and returns its path.
std::string writeFile(StringRef name, StringRef contents);

/// Cuts `input` at form feeds, and writes a part to each file.
void writeFiles(ArrayRef<StringRef> names, StringRef input);

} // namespace wavetune::fuzz

#endif // WAVETUNE_TEST_FUZZ_FUZZ_H
