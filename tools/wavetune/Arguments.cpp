// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Arguments.h"

#include "llvm/Option/Arg.h"
#include "llvm/Option/Option.h"

using namespace wavetune;
using namespace llvm::opt;

char UsageError::ID;

namespace {

#define OPTTABLE_STR_TABLE_CODE
#include "Options.inc"
#undef OPTTABLE_STR_TABLE_CODE

#define OPTTABLE_PREFIXES_TABLE_CODE
#include "Options.inc"
#undef OPTTABLE_PREFIXES_TABLE_CODE

constexpr OptTable::Info optionInfos[] = {
#define OPTION(...) LLVM_CONSTRUCT_OPT_INFO(__VA_ARGS__),
#include "Options.inc"
#undef OPTION
};

struct Table : GenericOptTable {
  Table() : GenericOptTable(OptionStrTable, OptionPrefixesTable, optionInfos) {
    setDashDashParsing(true);
  }
};

} // namespace

static const Table &table() {
  static const Table instance;
  return instance;
}

static Visibility visibilityOf(CommandBit command) {
  return Visibility(command | EveryCommand);
}

static Error unknownOption(StringRef word, CommandBit command) {
  auto [name, value] = word.split('=');
  SmallVector<StringRef> known;
  for (const OptTable::Info &info : optionInfos)
    if ((info.Visibility & visibilityOf(command)) && info.HelpText)
      known.push_back(info.getPrefixedName(OptionStrTable));
  if (!llvm::is_contained(known, name))
    return asUsageError(unknownName("option", name, known));
  if (name.starts_with("--"))
    return usageError("{0} takes no value", name);
  return usageError("write '{0} {1}', without '='", name, value);
}

Error wavetune::asUsageError(Error error) {
  if (!error)
    return Error::success();
  return llvm::make_error<UsageError>(toString(std::move(error)));
}

Expected<Arguments> Arguments::parse(ArrayRef<const char *> words,
                                     CommandBit command) {
  unsigned missingIndex = 0;
  unsigned missingCount = 0;
  InputArgList list = table().ParseArgs(words, missingIndex, missingCount,
                                        visibilityOf(command));
  for (const Arg *arg : list) {
    const Option &option = arg->getOption();
    if (option.matches(OPT_UNKNOWN))
      return unknownOption(arg->getValue(), command);
    if (option.getKind() != Option::SeparateClass)
      continue;
    StringRef value = arg->getValue();
    if (value.empty() || (value.starts_with("--") && !arg->getAlias()))
      return usageError("{0} needs a value", option.getPrefixedName());
  }
  if (missingCount)
    return usageError("{0} needs a value", words[missingIndex]);
  return Arguments(std::move(list));
}

Expected<StringRef> Arguments::required(OptionId option) const {
  if (!has(option))
    return usageError("{0} {1} is required",
                      table().getOptionPrefixedName(option),
                      table().getOptionMetaVar(option));
  return value(option);
}

Expected<std::optional<int64_t>> Arguments::positive(OptionId option) const {
  if (!has(option))
    return std::nullopt;
  int64_t number = 0;
  if (value(option).getAsInteger(10, number) || number < 1)
    return usageError("{0} takes a positive whole number, not '{1}'",
                      table().getOptionPrefixedName(option), value(option));
  return number;
}

void wavetune::printHelp(CommandBit command, StringRef title, StringRef usage) {
  table().printHelp(llvm::outs(), usage.str().c_str(), title.str().c_str(),
                    /*ShowHidden=*/false, /*ShowAllAliases=*/false,
                    visibilityOf(command));
}
