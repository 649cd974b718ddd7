// The child's end of a `Worker`.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Channel.h"

#include "llvm/Support/Errno.h"
#include "llvm/Support/ErrorHandling.h"
#include "llvm/Support/FileSystem.h"

#include <csignal>
#include <fcntl.h>
#include <poll.h>
#include <sys/resource.h>
#include <thread>
#include <unistd.h>

using namespace wavetune;

/// Ends the process and the programs that it runs when the parent goes,
/// whatever the handler is stuck in.
static void exitWithParent() {
  // Enough for a handler that is not stuck to remove its temporary files.
  constexpr std::chrono::milliseconds grace(200);
  pollfd watched = {childSocket, POLLRDHUP, 0};
  llvm::sys::RetryAfterSignal(-1, poll, &watched, 1, -1);
  kill(-getpid(), SIGTERM);
  std::this_thread::sleep_for(grace);
  kill(-getpid(), SIGKILL);
  _exit(0);
}

static void replyWithFatalError(void *, const char *reason, bool) {
  Channel(childSocket)
      .send(toLastWords("LLVM aborted: " + StringRef(reason).trim().str()));
  _exit(1);
}

static void becomeWorker() {
  fcntl(childSocket, F_SETFD, FD_CLOEXEC);
  // Standard output holds the parent's results.
  dup2(STDERR_FILENO, STDOUT_FILENO);
  // A batch system signals every process of a job, and the parent must not take
  // that for a crash. Unlike SIG_IGN, a handler is not passed on to programs.
  for (int signal : {SIGINT, SIGTERM, SIGHUP})
    std::signal(signal, [](int) {});
  // Its process group is not the terminal's, but it may still write there.
  std::signal(SIGTTOU, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  // A full disk raises this in a mapped file, which calls for no bug report.
  std::signal(SIGBUS, SIG_DFL);
  // Crashes are expected, and should leave no files behind.
  rlimit noCore = {0, 0};
  setrlimit(RLIMIT_CORE, &noCore);
  llvm::install_fatal_error_handler(replyWithFatalError);
  std::thread(exitWithParent).detach();
}

int wavetune::serveParent(
    llvm::function_ref<Expected<Message>(const Message &)> handler) {
  llvm::sys::fs::file_status status;
  if (llvm::sys::fs::status(childSocket, status) ||
      status.type() != llvm::sys::fs::file_type::socket_file) {
    llvm::errs() << "error: only wavetune itself starts this process; see "
                    "'wavetune --help'\n";
    return 2;
  }
  becomeWorker();
  Channel channel(childSocket);
  while (std::optional<Frame> frame = channel.receive()) {
    Expected<Message> request = fromFrame(std::move(*frame));
    if (!channel.send(
            toFrame(request ? handler(*request) : std::move(request))))
      break;
  }
  return 0;
}
