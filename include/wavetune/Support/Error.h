// Making, wording and passing on errors.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_SUPPORT_ERROR_H
#define WAVETUNE_SUPPORT_ERROR_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/FormatVariadic.h"

#include <string>

/// Returns from the caller if `expr`, an `llvm::Error`, is a failure.
#define WT_CHECK(expr)                                                         \
  do {                                                                         \
    if (llvm::Error wtError = (expr))                                          \
      return wtError;                                                          \
  } while (false)

/// Assigns the value of `expr`, an `llvm::Expected`, to `lhs` (which may be a
/// declaration), or returns its error from the caller.
#define WT_TRY(lhs, expr) WT_TRY_IMPL(WT_JOIN(wtResult, __LINE__), lhs, expr)
#define WT_JOIN(a, b) WT_JOIN_IMPL(a, b)
#define WT_JOIN_IMPL(a, b) a##b
// NOLINTBEGIN(bugprone-macro-parentheses)
#define WT_TRY_IMPL(result, lhs, expr)                                         \
  auto result = (expr);                                                        \
  if (!result)                                                                 \
    return result.takeError();                                                 \
  lhs = std::move(*result)
// NOLINTEND(bugprone-macro-parentheses)

namespace wavetune {

using llvm::ArrayRef;
using llvm::Error;
using llvm::Expected;
using llvm::SmallVector;
using llvm::StringRef;

/// An error whose message is `llvm::formatv(format, args...)`.
template <typename... Args>
Error makeError(const char *format, Args &&...args) {
  return llvm::createStringError(
      llvm::formatv(format, std::forward<Args>(args)...).str());
}

/// Puts "`context`: " before the message of `error`, unless it is a success.
Error withContext(const llvm::Twine &context, Error error);

/// "unknown `what` '`name`'", followed by the nearest of `known` or, if none is
/// near, by all of them.
Error unknownName(StringRef what, StringRef name, ArrayRef<StringRef> known);

} // namespace wavetune

#endif // WAVETUNE_SUPPORT_ERROR_H
