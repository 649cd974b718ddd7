// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "wavetune/Support/Worker.h"

#include "llvm/Support/Errno.h"
#include "llvm/Support/Path.h"

#include <cerrno>
#include <csignal>
#include <cstring>
#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>

using namespace wavetune;
using Clock = std::chrono::steady_clock;

namespace {

/// Where the child finds its end of the socket.
constexpr int childSocket = 3;

/// What travels: a count of parts, then each part's size and bytes. A message
/// is its JSON and then its blobs; an error is an empty part and then its text.
using Frame = std::vector<std::string>;
constexpr uint64_t maxParts = 1 << 20;
constexpr uint64_t maxPartBytes = uint64_t(1) << 32;

/// Moves frames over a socket until a deadline.
class Channel {
public:
  Channel(int socket, Clock::time_point deadline)
      : socket(socket), deadline(deadline) {}

  bool send(const Frame &frame) {
    return sendSize(frame.size()) &&
           llvm::all_of(frame, [&](const std::string &part) {
             return sendSize(part.size()) && sendBytes(part);
           });
  }

  std::optional<Frame> receive() {
    std::optional<uint64_t> count = receiveSize(maxParts);
    if (!count)
      return std::nullopt;
    Frame frame(*count);
    for (std::string &part : frame) {
      std::optional<uint64_t> size = receiveSize(maxPartBytes);
      if (!size)
        return std::nullopt;
      part.resize(*size);
      if (!receiveBytes(part.data(), part.size()))
        return std::nullopt;
    }
    return frame;
  }

  bool timedOut() const { return late; }

private:
  bool waitFor(short event) {
    while (true) {
      int64_t left =
          std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now())
              .count();
      pollfd watched = {socket, event, 0};
      int ready = poll(&watched, 1, int(std::clamp<int64_t>(left, 0, INT_MAX)));
      if (ready > 0)
        return true;
      late = ready == 0 && left <= 0;
      if (late || (ready < 0 && errno != EINTR))
        return false;
    }
  }

  /// Repeats `step(done)`, a system call, until it has moved `size` bytes.
  bool transfer(short event, size_t size,
                llvm::function_ref<ssize_t(size_t)> step) {
    for (size_t done = 0; done < size;) {
      if (!waitFor(event))
        return false;
      ssize_t moved = step(done);
      if (moved > 0)
        done += moved;
      else if (moved == 0 || (errno != EINTR && errno != EAGAIN))
        return false;
    }
    return true;
  }

  bool sendBytes(StringRef bytes) {
    return transfer(POLLOUT, bytes.size(), [&](size_t done) {
      StringRef rest = bytes.drop_front(done);
      return ::send(socket, rest.data(), rest.size(),
                    MSG_NOSIGNAL | MSG_DONTWAIT);
    });
  }

  bool receiveBytes(char *bytes, size_t size) {
    return transfer(POLLIN, size, [&](size_t done) {
      return recv(socket, bytes + done, size - done, MSG_DONTWAIT);
    });
  }

  bool sendSize(uint64_t size) {
    return sendBytes({reinterpret_cast<char *>(&size), sizeof(size)});
  }

  std::optional<uint64_t> receiveSize(uint64_t limit) {
    uint64_t size = 0;
    if (!receiveBytes(reinterpret_cast<char *>(&size), sizeof(size)) ||
        size > limit)
      return std::nullopt;
    return size;
  }

  int socket;
  Clock::time_point deadline;
  bool late = false;
};

Frame toFrame(Expected<Message> message) {
  if (!message)
    return {"", llvm::toString(message.takeError())};
  Frame frame = std::move(message->blobs);
  llvm::json::Value fields = std::move(message->fields);
  frame.insert(frame.begin(), llvm::formatv("{0}", fields));
  return frame;
}

Expected<Message> fromFrame(Frame frame) {
  if (frame.size() == 2 && frame.front().empty())
    return llvm::createStringError(frame.back());
  WT_TRY(llvm::json::Value fields,
         llvm::json::parse(frame.empty() ? StringRef() : frame.front()));
  if (!fields.getAsObject())
    return makeError("a message between processes is not a JSON object");
  frame.erase(frame.begin());
  return Message{std::move(*fields.getAsObject()), std::move(frame)};
}

std::string describeExit(int status) {
  if (!WIFSIGNALED(status))
    return llvm::formatv("exited with code {0}", WEXITSTATUS(status));
  int signal = WTERMSIG(status);
  const char *name = sigabbrev_np(signal);
  if (!name)
    return llvm::formatv("died of signal {0}", signal);
  return llvm::formatv("died of SIG{0} ({1})", name, sigdescr_np(signal));
}

class ChildProcess final : public Worker {
public:
  ChildProcess(StringRef name, pid_t pid, int socket)
      : name(name), pid(pid), socket(socket) {}
  ~ChildProcess() override {
    if (pid != 0)
      end();
  }

  bool isAlive() const override { return pid != 0; }

  Expected<Message> call(const Message &request,
                         std::chrono::milliseconds timeout) override {
    if (!isAlive())
      return makeError("{0} is no longer running", name);
    // A longer wait would overflow the clock.
    timeout =
        std::min<std::chrono::milliseconds>(timeout, std::chrono::years(1));
    Channel channel(socket, Clock::now() + timeout);
    if (channel.send(toFrame(request)))
      if (std::optional<Frame> reply = channel.receive())
        return fromFrame(std::move(*reply));
    int status = end();
    if (channel.timedOut())
      return makeError("{0} timed out after {1:f1} s", name,
                       std::chrono::duration<double>(timeout).count());
    return makeError("{0} {1}", name, describeExit(status));
  }

private:
  /// Returns the wait status. A child that is already dying keeps its own.
  int end() {
    kill(pid, SIGKILL);
    int status = 0;
    llvm::sys::RetryAfterSignal(-1, waitpid, pid, &status, 0);
    close(socket);
    pid = 0;
    return status;
  }

  std::string name;
  pid_t pid;
  int socket;
};

} // namespace

static Expected<pid_t> spawn(ArrayRef<std::string> command, int socket) {
  std::vector<char *> words;
  for (const std::string &word : command)
    words.push_back(const_cast<char *>(word.c_str()));
  words.push_back(nullptr);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, socket, childSocket);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null",
                                   O_RDONLY, 0);
  posix_spawn_file_actions_addclosefrom_np(&actions, childSocket + 1);
  pid_t pid = 0;
  int code =
      posix_spawn(&pid, words[0], &actions, nullptr, words.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (code != 0)
    return makeError("cannot start '{0}': {1}", command.front(),
                     llvm::sys::StrError(code));
  return pid;
}

Expected<std::unique_ptr<Worker>> Worker::start(ArrayRef<std::string> command) {
  std::array<int, 2> ends = {};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    return makeError("cannot make a socket for '{0}': {1}", command.front(),
                     llvm::sys::StrError());
  Expected<pid_t> pid = spawn(command, ends[1]);
  close(ends[1]);
  if (!pid) {
    close(ends[0]);
    return pid.takeError();
  }
  return std::make_unique<ChildProcess>(
      llvm::sys::path::filename(command.front()), *pid, ends[0]);
}

/// Ends the process when the parent goes, whatever the handler is stuck in.
static void exitWithParent() {
  pollfd watched = {childSocket, POLLRDHUP, 0};
  llvm::sys::RetryAfterSignal(-1, poll, &watched, 1, -1);
  _exit(0);
}

static void becomeWorker() {
  fcntl(childSocket, F_SETFD, FD_CLOEXEC);
  // Standard output holds the parent's results.
  dup2(STDERR_FILENO, STDOUT_FILENO);
  // Ctrl-C is for the parent, which must not take it for a crash.
  std::signal(SIGINT, SIG_IGN);
  // Crashes are expected, and should leave no files behind.
  rlimit noCore = {0, 0};
  setrlimit(RLIMIT_CORE, &noCore);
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
  Channel channel(childSocket, Clock::time_point::max());
  while (std::optional<Frame> frame = channel.receive()) {
    Expected<Message> request = fromFrame(std::move(*frame));
    if (!channel.send(
            toFrame(request ? handler(*request) : std::move(request))))
      break;
  }
  return 0;
}
