// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Guardian.h"

#include "wavetune/Support/Spawn.h"

#include "llvm/Support/Errno.h"

#include <array>
#include <fcntl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

using namespace wavetune;

/// Ninja's children have groups of their own, and it needs time to end them.
constexpr const char *script = R"sh(
trap '' INT TERM HUP
group=0
while read -r line; do group=$line; done
if [ "$group" != 0 ] && kill -s TERM -- "-$group"; then
  sleep 0.5
  kill -s KILL -- "-$group"
fi
rm -rf -- "$1"
)sh";

Expected<std::unique_ptr<Guardian>> Guardian::start(StringRef directory) {
  std::array<int, 2> ends = {};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    return makeError("cannot make a socket: {0}", llvm::sys::StrError());
  std::string path = directory.str();
  std::array<const char *, 6> words = {
      "/bin/sh", "-c", script, "wavetune-guardian", path.c_str(), nullptr};
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
  for (int stream : {STDOUT_FILENO, STDERR_FILENO})
    posix_spawn_file_actions_addopen(&actions, stream, "/dev/null", O_WRONLY,
                                     0);
  Expected<pid_t> pid = spawnInGroup(words.data(), environ, actions);
  close(ends[1]);
  if (pid)
    return std::make_unique<Guardian>(*pid, ends[0]);
  close(ends[0]);
  return withContext("cannot start '/bin/sh'", pid.takeError());
}

Guardian::~Guardian() {
  close(socket);
  llvm::sys::RetryAfterSignal(-1, waitpid, pid, nullptr, 0);
}

void Guardian::watch(pid_t group) const {
  std::string line = std::to_string(group) + "\n";
  send(socket, line.data(), line.size(), MSG_NOSIGNAL);
}
