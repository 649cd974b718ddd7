// `wavetune completion`: scripts for shells, made from the tables of commands
// and options.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Commands.h"

#include "wavetune/Target/Chip.h"
#include "wavetune/Target/Processor.h"

#include "llvm/ADT/StringExtras.h"

using namespace wavetune;

/// The words that may follow `prefix`, with a summary each.
static std::vector<OptionText> commandsAfter(StringRef prefix) {
  std::vector<OptionText> words;
  for (const Command &command : commands) {
    StringRef rest = command.name;
    if (!rest.consume_front(prefix))
      continue;
    auto [word, more] = rest.split(' ');
    if (words.empty() || words.back().name != word)
      words.push_back(
          {word, more.empty() ? command.summary : "Work on a database", ""});
  }
  return words;
}

static std::string targetNames() {
  std::string names = "host";
  for (const Processor &processor : allProcessors())
    names += " " + processor.name.str();
  for (const Chip &chip : allChips())
    names += " " + chip.name.str();
  return names;
}

/// A `case` over the words before the cursor, whose arms set `offers`.
static void printOffers(llvm::raw_ostream &os,
                        llvm::function_ref<void(const OptionText &)> print) {
  auto printArm = [&](const llvm::Twine &pattern, ArrayRef<OptionText> offers) {
    os << "  " << pattern << ") offers=(";
    llvm::interleave(offers, os, print, " ");
    os << ") ;;\n";
  };
  os << "  case $before in\n";
  printArm("' '", commandsAfter(""));
  printArm("'db '", commandsAfter("db "));
  os << "  *'-target ') offers=(" << targetNames() << ") ;;\n";
  os << "  *' --device ') offers=(auto host hip) ;;\n";
  for (const Command &command : commands)
    printArm("'" + command.name + " '*-", optionsOf(command.id));
  os << "  esac\n";
}

static void printBash(llvm::raw_ostream &os) {
  os << R"sh(_wavetune() {
  local before="${COMP_WORDS[*]:1:COMP_CWORD-1} " word=${COMP_WORDS[COMP_CWORD]} offers=()
  [[ $word == -* ]] && before+=-
)sh";
  printOffers(os, [&](const OptionText &offer) { os << offer.name; });
  os << R"sh(  mapfile -t COMPREPLY < <(compgen -W "${offers[*]}" -- "$word")
}
complete -o default -F _wavetune wavetune
)sh";
}

static void printZsh(llvm::raw_ostream &os) {
  os << R"sh(#compdef wavetune
_wavetune() {
  local before="${words[2,CURRENT-1]} " offers=()
  [[ $words[CURRENT] == -* ]] && before+=-
)sh";
  printOffers(os, [&](const OptionText &offer) {
    os << "\n    '" << offer.name << ':'
       << llvm::join(llvm::split(offer.help, '\''), R"('\'')") << "'";
  });
  os << R"sh(  if (($#offers)); then _describe wavetune offers; else _files; fi
}
if [[ $funcstack[1] == _wavetune ]]; then _wavetune; else compdef _wavetune wavetune; fi
)sh";
}

Error wavetune::runCompletion(const Arguments &args) {
  WT_TRY(size_t shell, asUsageError(parseName("shell", args.operands().front(),
                                              {"bash", "zsh"})));
  (shell == 0 ? printBash : printZsh)(llvm::outs());
  return Error::success();
}
