// The parsed options and operands of one command.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_TOOLS_WAVETUNE_ARGUMENTS_H
#define WAVETUNE_TOOLS_WAVETUNE_ARGUMENTS_H

#include "wavetune/Support/Error.h"

#include "llvm/Option/ArgList.h"
#include "llvm/Option/OptTable.h"

#include <optional>
#include <vector>

namespace wavetune {

/// One bit for each command. `Options.td` says which options it takes.
enum CommandBit : uint32_t {
  EveryCommand = 1U << 1,
  DeviceCommand = 1U << 2,
  TuneCommand = 1U << 3,
  BenchCommand = 1U << 4,
  CompileCommand = 1U << 5,
  DbListCommand = 1U << 6,
  DbLookupCommand = 1U << 7,
  DbImportCommand = 1U << 8,
  DbExportCommand = 1U << 9,
  DbCheckCommand = 1U << 10,
  VerifyCommand = 1U << 11,
  SweepCommand = 1U << 12,
  MetricsCommand = 1U << 13,
  ParseCommand = 1U << 14,
  DbSetCommand = 1U << 16,
  ReplayCommand = 1U << 17,
  DbMergeCommand = 1U << 19,
  ReportCommand = 1U << 21,
  CompareCommand = 1U << 23,
  ExportCommand = 1U << 24,
  SelftestCommand = 1U << 25,
};

/// `OPT_` and the name of a record in `Options.td`.
enum OptionId : uint16_t {
  OPT_INVALID = 0, // NOLINT(readability-identifier-naming)
#define OPTION(...) LLVM_MAKE_OPT_ID(__VA_ARGS__),
#include "Options.inc"
#undef OPTION
};

/// Wrong usage, for which the exit code is 2.
class UsageError : public llvm::ErrorInfo<UsageError, llvm::StringError> {
public:
  explicit UsageError(const std::string &message)
      : ErrorInfo(message, llvm::inconvertibleErrorCode()) {}
  static char ID; // NOLINT(readability-identifier-naming)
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

class Arguments {
public:
  /// Refuses an option that `command` does not take, or whose value is missing
  /// or empty.
  static Expected<Arguments> parse(ArrayRef<const char *> words,
                                   CommandBit command);

  bool has(OptionId option) const {
    return llvm::is_contained(llvm::make_first_range(given), option);
  }
  /// The last value given, else `otherwise`.
  StringRef value(OptionId option, StringRef otherwise = "") const;
  /// Every value given, in order.
  std::vector<std::string> values(OptionId option) const;
  /// The value of an option that must be given.
  Expected<StringRef> required(OptionId option) const;
  /// The value as a positive number, if it is given.
  Expected<std::optional<int64_t>> positive(OptionId option) const;
  /// The words that are not options.
  std::vector<std::string> operands() const { return values(OPT_INPUT); }

private:
  Arguments() = default;
  Error add(const llvm::opt::Arg &arg, CommandBit command);

  /// Each option, under its first name, with its value.
  std::vector<std::pair<OptionId, std::string>> given;
};

/// Prints `title`, `usage` and the options of `command` to standard output.
void printHelp(CommandBit command, StringRef title, StringRef usage);

} // namespace wavetune

#endif // WAVETUNE_TOOLS_WAVETUNE_ARGUMENTS_H
