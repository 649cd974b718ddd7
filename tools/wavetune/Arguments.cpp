// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Arguments.h"
#include "RunnerFlags.h"

#include "llvm/Option/Arg.h"
#include "llvm/Option/Option.h"

using namespace wavetune;
using namespace llvm::opt;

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

/// Where an option means more in one command than Options.td says.
constexpr std::tuple<CommandId, OptionId, const char *> ownHelp[] = {
    {TuneCommand, OPT_device, "auto (the default), host, hip[:N] or hip:all"},
    {TuneCommand, OPT_budget, "At most N trials each, stored ones included"},
    {TuneCommand, OPT_output, "Also append the winners to this tuning file"},
    {SweepCommand, OPT_budget, "Time at most N outcomes of each kernel"},
    {CompileCommand, OPT_output, "Write into this directory"},
    {ExportCommand, OPT_output, "Write into this directory"}};

/// The options of one command, with their other spellings.
std::vector<OptTable::Info> infosOf(CommandId command) {
  static const std::vector<unsigned> taken[] = {
#define COMMAND(name, words, operands, summary, example, ...)                  \
  {OPT_help, __VA_ARGS__},
#include "Commands.def"
  };
  std::vector<OptTable::Info> infos(std::begin(optionInfos),
                                    std::end(optionInfos));
  for (OptTable::Info &info : infos)
    info.Visibility = llvm::is_contained(taken[command],
                                         info.AliasID ? info.AliasID : info.ID);
  return infos;
}

struct Table : GenericOptTable {
  explicit Table(ArrayRef<Info> infos = optionInfos)
      : GenericOptTable(OptionStrTable, OptionPrefixesTable, infos) {
    setDashDashParsing(true);
  }
};

} // namespace

static Error unknownOption(StringRef word, CommandId command) {
  auto [name, value] = word.split('=');
  if (StringRef why = whyRefused(name);
      !why.empty() && (command == TuneCommand || command == BenchCommand))
    return usageError("cannot take rocMLIR's {0}: {1}", name, why);
  SmallVector<StringRef> known;
  for (const OptTable::Info &info : infosOf(command))
    if (info.Visibility && info.HelpText)
      known.push_back(info.getPrefixedName(OptionStrTable));
  if (!llvm::is_contained(known, name))
    return asUsageError(unknownName("option", name, known));
  if (name.starts_with("--"))
    return usageError("{0} takes no value", name);
  return usageError("write '{0} {1}', without '='", name, value);
}

/// Whether `arg` is one more value of `last`, as in `--data-type f16 f32`.
static bool continues(OptionId last, const Arg &arg) {
  if (arg.getOption().matches(OPT_INPUT))
    return last == OPT_data_type;
  return arg.getOption().matches(OPT_UNKNOWN) && last == OPT_config &&
         StringRef(arg.getValue()).split('=').first.contains(' ');
}

Error Arguments::add(const Arg &arg, CommandId command) {
  const Option &option = arg.getOption();
  StringRef value = arg.getNumValues() ? arg.getValue() : "";
  if (!given.empty() && continues(given.back().first, arg)) {
    given.emplace_back(OptionId(given.back().first), value);
    return Error::success();
  }
  if (option.matches(OPT_UNKNOWN))
    return unknownOption(value, command);
  const Option &typed = arg.getAlias() ? arg.getAlias()->getOption() : option;
  if (option.getKind() == Option::SeparateClass &&
      (value.empty() ||
       (value.starts_with("--") && typed.getKind() == Option::SeparateClass)))
    return usageError("{0} needs a value", typed.getPrefixedName().rtrim('='));
  given.emplace_back(OptionId(option.getID()), value);
  return Error::success();
}

Expected<Arguments> Arguments::parse(ArrayRef<const char *> words,
                                     CommandId command) {
  // perfRunner.py takes the words after `--` as one config line.
  SmallVector<StringRef> line;
  if (command == BenchCommand) {
    size_t dashes = llvm::find(words, StringRef("--")) - words.begin();
    llvm::append_range(line,
                       words.drop_front(std::min(dashes + 1, words.size())));
    words = words.take_front(dashes);
  }
  unsigned missingIndex = 0;
  unsigned missingCount = 0;
  std::vector<OptTable::Info> infos = infosOf(command);
  Table table(infos);
  InputArgList list = table.ParseArgs(words, missingIndex, missingCount,
                                      Visibility(DefaultVis));
  Arguments args;
  for (const Arg *arg : list)
    WT_CHECK(args.add(*arg, command));
  if (missingCount)
    return usageError("{0} needs a value", words[missingIndex]);
  if (!line.empty())
    args.given.emplace_back(OPT_config, llvm::join(line, " "));
  return args;
}

StringRef Arguments::value(OptionId option, StringRef otherwise) const {
  for (const auto &[id, text] : llvm::reverse(given))
    if (id == option)
      return text;
  return otherwise;
}

std::vector<std::string> Arguments::values(OptionId option) const {
  std::vector<std::string> texts;
  for (const auto &[id, text] : given)
    if (id == option)
      texts.push_back(text);
  return texts;
}

Expected<StringRef> Arguments::required(OptionId option) const {
  if (!has(option))
    return usageError("{0} {1} is required",
                      Table().getOptionPrefixedName(option),
                      Table().getOptionMetaVar(option));
  return value(option);
}

Expected<std::optional<int64_t>> Arguments::positive(OptionId option) const {
  if (!has(option))
    return std::nullopt;
  int64_t number = 0;
  if (value(option).getAsInteger(10, number) || number < 1)
    return usageError("{0} takes a positive whole number, not '{1}'",
                      Table().getOptionPrefixedName(option), value(option));
  return number;
}

std::vector<OptionText> wavetune::optionsOf(CommandId command) {
  std::vector<OptionText> options;
  for (const OptTable::Info &info : infosOf(command))
    if (info.Visibility && info.HelpText && !(info.Flags & HelpHidden))
      options.push_back({info.getPrefixedName(OptionStrTable), info.HelpText,
                         info.MetaVar ? info.MetaVar : ""});
  return options;
}

void wavetune::printHelp(CommandId command, StringRef title, StringRef usage) {
  std::vector<OptTable::Info> infos = infosOf(command);
  for (auto [of, option, text] : ownHelp)
    if (of == command)
      infos[option - 1].HelpText = text;
  Table(infos).printHelp(llvm::outs(), usage.str().c_str(), title.str().c_str(),
                         /*ShowHidden=*/false, /*ShowAllAliases=*/false,
                         Visibility(DefaultVis));
}
