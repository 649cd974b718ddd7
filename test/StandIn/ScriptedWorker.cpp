// A worker that echoes a request, or misbehaves as its field `do` says.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "wavetune/Support/Worker.h"

#include <csignal>
#include <fcntl.h>
#include <unistd.h>

using namespace wavetune;

static Expected<Message> answer(const Message &request) {
  StringRef action = request.fields.getString("do").value_or("");
  if (action == "fail")
    return llvm::createStringError(request.blobs.front());
  if (action == "crash")
    std::raise(SIGSEGV);
  if (action == "abort")
    llvm::report_fatal_error("cannot select");
  if (action == "killed")
    std::raise(SIGKILL);
  if (action == "exit")
    _exit(7);
  while (action == "hang")
    pause();
  Message reply = request;
  if (action == "describe") {
    int highest = 0;
    for (int file = 0; file < 1024; ++file)
      if (fcntl(file, F_GETFD) != -1)
        highest = file;
    reply.fields =
        llvm::json::Object{{"pid", getpid()}, {"highest_file", highest}};
  }
  return reply;
}

int main() { return serveParent(answer); }
