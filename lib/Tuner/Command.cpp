// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Command.h"

#include "wavetune/Support/Interrupt.h"
#include "wavetune/Support/Spawn.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Errno.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"

#include <csignal>
#include <cstring>
#include <fcntl.h>
#include <future>
#include <sys/wait.h>
#include <unistd.h>

using namespace wavetune;
using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

Expected<std::string> wavetune::readWholeFile(StringRef path) {
  // A device or a pipe may never end.
  if (llvm::sys::fs::exists(path) && !llvm::sys::fs::is_regular_file(path))
    return makeError("'{0}' is not a regular file", path);
  auto buffer = llvm::MemoryBuffer::getFileAsStream(path);
  if (!buffer)
    return llvm::createFileError(path, buffer.getError());
  return (*buffer)->getBuffer().str();
}

Error wavetune::writeWholeFile(StringRef path, StringRef contents) {
  int descriptor = -1;
  if (std::error_code code = llvm::sys::fs::openFileForWrite(path, descriptor))
    return llvm::createFileError(path, code);
  llvm::raw_fd_ostream file(descriptor, /*shouldClose=*/true,
                            /*unbuffered=*/true);
  file << contents;
  std::error_code code = file.error();
  file.clear_error();
  // The file system's own clock is coarse, and make takes a tie as up to date.
  if (!code)
    code = llvm::sys::fs::setLastAccessAndModificationTime(
        descriptor, std::chrono::system_clock::now());
  return code ? llvm::createFileError(path, code) : Error::success();
}

std::string CommandResult::explain() const {
  constexpr size_t shownLines = 10, shownBytes = 2000;
  std::string printed = output + errors;
  SmallVector<StringRef> lines;
  llvm::SplitString(StringRef(printed).take_back(shownBytes), lines, "\r\n");
  std::string text = failure;
  for (StringRef line : ArrayRef(lines).take_back(shownLines))
    text += "\n  " + line.str();
  return text;
}

static std::vector<std::string> wordsOf(const SpecCommand &command) {
  if (const auto *line = std::get_if<std::string>(&command))
    return {"/bin/sh", "-c", *line};
  return std::get<std::vector<std::string>>(command);
}

static std::vector<std::string> environmentOf(const CommandSetup &setup) {
  std::vector<std::string> variables;
  for (char **variable = environ; *variable; ++variable)
    if (!setup.environment.contains(
            StringRef(*variable).split('=').first.str()))
      variables.emplace_back(*variable);
  for (const auto &[name, value] : setup.environment)
    variables.push_back(llvm::formatv("{0}={1}", name, value));
  return variables;
}

static std::vector<char *> pointersTo(std::vector<std::string> &texts) {
  std::vector<char *> pointers;
  for (std::string &text : texts)
    pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

/// `streams` are the files for standard input, output and error.
static Expected<pid_t> spawnGroup(const SpecCommand &command,
                                  const CommandSetup &setup,
                                  ArrayRef<std::string> streams) {
  std::vector<std::string> words = wordsOf(command);
  std::vector<std::string> variables = environmentOf(setup);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (auto [number, path] : llvm::enumerate(streams))
    posix_spawn_file_actions_addopen(
        &actions, int(number), path.c_str(),
        number == STDIN_FILENO ? O_RDONLY : O_WRONLY | O_CREAT | O_TRUNC, 0600);
  posix_spawn_file_actions_addchdir_np(&actions, setup.directory.c_str());
  Expected<pid_t> pid = spawnInGroup(pointersTo(words).data(),
                                     pointersTo(variables).data(), actions);
  if (!pid)
    return makeError("cannot start '{0}' in {1}: {2}", words.front(),
                     setup.directory, toString(pid.takeError()));
  return pid;
}

/// Waits for the group's leader, and fills in how and when it ended.
static CommandResult await(pid_t pid, Clock::time_point start,
                           Seconds timeout) {
  siginfo_t how = {};
  // The leader is reaped last, so that the group's id stays ours until then.
  auto ended = std::async(std::launch::async, [&] {
    llvm::sys::RetryAfterSignal(-1, waitid, P_PID, pid, &how,
                                WEXITED | WNOWAIT);
    return Clock::now();
  });
  bool stopped = false;
  while (!stopped && ended.wait_for(50ms) != std::future_status::ready)
    stopped = pendingInterrupt() || Clock::now() - start > timeout;
  if (stopped) {
    // Ninja's children have groups of their own, and it must pass this on.
    kill(-pid, SIGTERM);
    ended.wait_for(2s);
    std::this_thread::sleep_for(100ms);
    kill(-pid, SIGKILL);
  }
  CommandResult result;
  result.seconds = Seconds(ended.get() - start).count();
  waitpid(pid, nullptr, 0);
  if (stopped)
    result.failure = llvm::formatv("ran past the spec's 'timeout' of {0:f1} s",
                                   timeout.count());
  else if (how.si_code != CLD_EXITED)
    result.failure = llvm::formatv("died of signal {0} ({1})", how.si_status,
                                   strsignal(how.si_status));
  else if (how.si_status != 0)
    result.failure = llvm::formatv("exited with code {0}", how.si_status);
  // A shell passes on its command's death as 128 plus the signal.
  result.wasKilled =
      !stopped &&
      how.si_status == SIGKILL + (how.si_code == CLD_EXITED ? 128 : 0);
  return result;
}

Expected<CommandResult> wavetune::runCommand(const SpecCommand &command,
                                             const CommandSetup &setup,
                                             StringRef input) {
  // Files rather than pipes, which a daemon of the build would hold open.
  std::array<std::string, 3> streams = {setup.scratch + "/stdin",
                                        setup.scratch + "/stdout",
                                        setup.scratch + "/stderr"};
  CommandResult result;
  for (int tries = 0;
       !pendingInterrupt() && (tries == 0 || (tries == 1 && result.wasKilled));
       ++tries) {
    WT_CHECK(writeWholeFile(streams[STDIN_FILENO], input));
    Clock::time_point start = Clock::now();
    WT_TRY(pid_t pid, spawnGroup(command, setup, streams));
    setup.guardian->watch(pid);
    result = await(pid, start, Seconds(setup.timeoutSeconds));
    setup.guardian->watch(0);
  }
  if (pendingInterrupt())
    return makeError("interrupted");
  WT_TRY(result.output, readWholeFile(streams[STDOUT_FILENO]));
  WT_TRY(result.errors, readWholeFile(streams[STDERR_FILENO]));
  return result;
}
