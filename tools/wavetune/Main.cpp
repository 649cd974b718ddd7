// Finds the command that is asked for, and turns its result into an exit code.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Commands.h"

#include "Output.h"
#include "wavetune/Driver/CompileWorker.h"
#include "wavetune/Support/Interrupt.h"

#include "llvm/Config/llvm-config.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/Signals.h"

#include <atomic>
#include <csignal>
#include <unistd.h>

using namespace wavetune;

static bool isHelp(StringRef word) {
  return word == "--help" || word == "-h" || word == "help";
}

static void printExample(llvm::raw_ostream &os, const Command &command) {
  os << "\nEXAMPLE:\n  wavetune " << command.name << ' ' << command.example
     << '\n';
}

/// Lists the commands whose names start with `prefix`.
static void printCommands(llvm::raw_ostream &os, StringRef prefix) {
  os << "wavetune finds, stores and applies the fastest kernel parameters.\n\n"
     << "USAGE: wavetune " << prefix << "COMMAND [options]\n\nCOMMANDS:\n";
  for (const Command &command : commands)
    if (command.name.starts_with(prefix))
      os << llvm::formatv("  {0,-11} {1}\n",
                          command.name.drop_front(prefix.size()),
                          command.summary);
  printExample(os,
               commands.begin()[prefix.empty() ? TuneCommand : DbListCommand]);
  os << "\n'wavetune " << prefix << "COMMAND --help' lists its options.\n";
}

static Error checkOperands(const Command &command, const Arguments &args) {
  std::vector<std::string> given = args.operands();
  if (given.empty() && !command.operands.empty() &&
      !command.operands.starts_with("["))
    return usageError("'wavetune {0}' needs {1}", command.name,
                      command.operands);
  size_t most = command.operands.empty() ? 0 : 1;
  if (given.size() > most && !command.operands.ends_with("..."))
    return usageError("unexpected argument '{0}'; see 'wavetune {1} --help'",
                      given[most], command.name);
  return Error::success();
}

static Error runCommand(const Command &command, ArrayRef<const char *> words) {
  WT_TRY(Arguments args, Arguments::parse(words, command.id));
  if (args.has(OPT_help)) {
    std::string usage = llvm::formatv("wavetune {0} [options] {1}",
                                      command.name, command.operands);
    printHelp(command.id, command.summary, StringRef(usage).rtrim());
    printExample(llvm::outs(), command);
    return Error::success();
  }
  WT_CHECK(checkOperands(command, args));
  if (!showsEverything(args))
    startCountingWarnings();
  Error error = command.run(args);
  reportCountedWarnings();
  return error;
}

/// Runs the command that `words` name, among those that start with `prefix`.
static Error dispatch(const std::string &prefix, ArrayRef<const char *> words) {
  if (words.empty()) {
    printCommands(llvm::errs(), prefix);
    return usageError("no command was given");
  }
  if (isHelp(words[0])) {
    printCommands(llvm::outs(), prefix);
    return Error::success();
  }
  SmallVector<StringRef> known;
  for (const Command &command : commands) {
    StringRef rest = command.name;
    if (!rest.consume_front(prefix))
      continue;
    auto [first, more] = rest.split(' ');
    if (first == words[0])
      return more.empty()
                 ? runCommand(command, words.drop_front())
                 : dispatch(prefix + words[0] + " ", words.drop_front());
    if (!llvm::is_contained(known, first))
      known.push_back(first);
  }
  return asUsageError(unknownName(prefix + "command", words[0], known));
}

static Error run(ArrayRef<const char *> words) {
  if (words.empty() || StringRef(words[0]) != "--version")
    return dispatch("", words);
  llvm::outs() << "wavetune " WAVETUNE_VERSION " (LLVM " LLVM_VERSION_STRING
                  ")\n";
  return Error::success();
}

/// LLVM's streams treat a full disk as a fatal error, which is not a crash.
static void exitOnFatalError(void *, const char *reason, bool) {
  StringRef cause = reason;
  if (!cause.consume_front("IO failure on output stream: ")) {
    std::fprintf(stderr, "LLVM ERROR: %s\n", reason);
    return;
  }
  std::fprintf(stderr, "error: cannot write a file: %s\n", cause.str().c_str());
  llvm::sys::RunInterruptHandlers();
  _exit(1);
}

static const char *adviceOnInterrupt(ArrayRef<const char *> words) {
  bool resumes = !words.empty() &&
                 llvm::is_contained({"tune", "sweep"}, StringRef(words[0]));
  return resumes ? "; run the command again to resume" : "";
}

int main(int argc, const char **argv) {
  ArrayRef<const char *> words(argv + 1, argv + argc);
  std::optional<llvm::InitLLVM> init;
  handleInterrupts([&] { init.emplace(argc, argv); }, adviceOnInterrupt(words));
  llvm::setBugReportMsg("wavetune crashed. Please report this to its "
                        "maintainers, with the text below.\n");
  if (words.size() == 1 && words[0] == compileWorkerCommand)
    return serveParent(answerCompileRequest);

  // A write past `ulimit -f` then fails as one to a full disk does.
  static std::atomic<bool> reachedSizeLimit;
  std::signal(SIGXFSZ, [](int) { reachedSizeLimit = true; });
  llvm::install_fatal_error_handler(exitOnFatalError);

  Error error = run(words);
  error = llvm::joinErrors(std::move(error), flushStandardOutput());
  int exitCode = 0;
  if (error) {
    exitCode = error.isA<UsageError>() ? 2 : 1;
    reportError(std::move(error));
    if (reachedSizeLimit)
      llvm::errs() << "note: a file has reached the size that 'ulimit -f' "
                      "allows\n";
  }
  endIfInterrupted();
  return exitCode;
}
