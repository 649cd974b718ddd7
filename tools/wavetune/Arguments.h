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

enum CommandId : uint8_t {
#define COMMAND(name, ...) name##Command,
#include "Commands.def"
};

/// `OPT_` and the name of a record in `Options.td`.
enum OptionId : uint16_t {
  OPT_INVALID = 0, // NOLINT(readability-identifier-naming)
#define OPTION(...) LLVM_MAKE_OPT_ID(__VA_ARGS__),
#include "Options.inc"
#undef OPTION
};

class Arguments {
public:
  /// Refuses an option that `command` does not take, or whose value is missing
  /// or empty.
  static Expected<Arguments> parse(ArrayRef<const char *> words,
                                   CommandId command);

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
  Error add(const llvm::opt::Arg &arg, CommandId command);

  /// Each option, under its first name, with its value.
  std::vector<std::pair<OptionId, std::string>> given;
};

/// Prints `title`, `usage` and the options of `command` to standard output.
void printHelp(CommandId command, StringRef title, StringRef usage);

struct OptionText {
  /// `value` names what it takes, and is empty for a switch.
  StringRef name, help, value;
};

/// Those that `--help` lists.
std::vector<OptionText> optionsOf(CommandId command);

} // namespace wavetune

#endif // WAVETUNE_TOOLS_WAVETUNE_ARGUMENTS_H
