// Bounds on input for which LLVM's own readers have none.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_SUPPORT_INPUT_H
#define WAVETUNE_SUPPORT_INPUT_H

#include "wavetune/Support/Error.h"

#include "llvm/Support/ErrorOr.h"

namespace wavetune {

constexpr size_t maxSystemFileBytes = size_t(1) << 20;

/// Reads a file of `/sys` or `/proc`, which does not know its size. Past
/// `maxSystemFileBytes` it gives `file_too_large`.
llvm::ErrorOr<std::string> readSystemFile(const llvm::Twine &path);

constexpr size_t maxNesting = 256;

/// Fails, with `name` and the line, where brackets or minus signs nest deeper
/// than `maxNesting`. LLVM's parsers of JSON, IR and MLIR have no such limit.
/// Strings do not count, nor does what follows `comment` on a line.
Error checkNesting(StringRef name, StringRef text, StringRef comment = "");

/// A finite decimal number. `StringRef::getAsDouble` overruns its stack on
/// tens of thousands of digits.
std::optional<double> parseNumber(StringRef text);

} // namespace wavetune

#endif // WAVETUNE_SUPPORT_INPUT_H
