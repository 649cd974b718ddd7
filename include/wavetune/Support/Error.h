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

/// The position of `name` among `known`, in any letter case, as a `T`.
template <typename T = size_t>
Expected<T> parseName(StringRef what, StringRef name,
                      ArrayRef<StringRef> known) {
  for (auto [index, each] : llvm::enumerate(known))
    if (name.equals_insensitive(each))
      return T(index);
  return unknownName(what, name, known);
}

/// Wrong usage, for which the exit code is 2.
class UsageError : public llvm::ErrorInfo<UsageError, llvm::StringError> {
public:
  explicit UsageError(const std::string &message)
      : ErrorInfo(message, llvm::inconvertibleErrorCode()) {}
  static inline char ID = 0; // NOLINT(readability-identifier-naming)
};

/// Turns `error`, unless it is a success, into a `UsageError`.
Error asUsageError(Error error);

template <typename T>
Expected<T> asUsageError(Expected<T> result) {
  if (!result)
    return asUsageError(result.takeError());
  return result;
}

template <typename... Args>
Error usageError(const char *format, Args &&...args) {
  return asUsageError(makeError(format, std::forward<Args>(args)...));
}

/// These print to standard error.
void reportError(Error error);
void reportWarning(const llvm::Twine &message);
/// From now on, warnings that differ only in their values are counted after the
/// first few.
void startCountingWarnings();
void reportCountedWarnings();
/// From any thread or process. On a terminal, it replaces the progress bar.
void printNotice(const std::string &line);

} // namespace wavetune

#endif // WAVETUNE_SUPPORT_ERROR_H
