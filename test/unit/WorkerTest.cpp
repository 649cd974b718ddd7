// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "wavetune/Support/Worker.h"

#include "RuntimeTestSupport.h"

#include <csignal>
#include <fcntl.h>
#include <poll.h>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>

using namespace wavetune;
using namespace std::chrono_literals;
using testing::HasSubstr;

namespace {

struct WorkerTest : RuntimeFixture {
  static std::unique_ptr<Worker> start() {
    return must(Worker::start(besideStandIn("scripted-worker")));
  }
  static Message ask(StringRef action) {
    return {llvm::json::Object{{"do", action}}, {}};
  }
};

TEST_F(WorkerTest, CarriesFieldsAndLargeBlobsFromSeveralThreads) {
  std::vector<std::jthread> threads;
  for (char byte : {'\0', '\xff', 'x'})
    threads.emplace_back([byte] {
      Message request = {llvm::json::Object{{"n", int(byte)}},
                         {"", std::string(3 << 20, byte)}};
      Message reply = must(start()->call(request, 60s));
      EXPECT_EQ(reply.fields.getInteger("n"), byte);
      EXPECT_TRUE(reply.blobs == request.blobs);
    });
}

TEST_F(WorkerTest, PassesOnAnErrorAndLives) {
  auto worker = start();
  Message request = ask("fail");
  request.blobs = {"not UTF-8: \xff {0}"};
  EXPECT_EQ(errorOf(worker->call(request, 60s)), request.blobs[0]);
  EXPECT_EQ(errorOf(worker->call({}, 60s)), "");
}

TEST_F(WorkerTest, SaysHowTheChildEnded) {
  auto worker = start();
  EXPECT_THAT(errorOf(worker->call(ask("crash"), 60s)),
              HasSubstr("scripted-worker died of SIGSEGV"));
  EXPECT_FALSE(worker->isAlive());
  EXPECT_THAT(errorOf(worker->call({}, 60s)), HasSubstr("no longer running"));
  EXPECT_THAT(errorOf(start()->call(ask("exit"), 60s)),
              HasSubstr("exited with code 7"));
  EXPECT_THAT(errorOf(start()->call(ask("hang"), 100ms)),
              HasSubstr("timed out after 0.1 s"));
  EXPECT_THAT(errorOf(Worker::start(path("absent"))),
              HasSubstr("cannot start"));
}

TEST_F(WorkerTest, WritingToADeadChildRaisesNoSignal) {
  auto worker = must(Worker::start(std::string("/bin/true")));
  EXPECT_THAT(errorOf(worker->call({{}, {std::string(8 << 20, 'x')}}, 60s)),
              HasSubstr("exited with code 0"));
}

TEST_F(WorkerTest, LeaksNoFiles) {
  int inherited = fcntl(STDERR_FILENO, F_DUPFD, 100);
  int before = dup(inherited);
  close(before);
  EXPECT_EQ(must(start()->call(ask("describe"), 60s))
                .fields.getInteger("highest_file"),
            3);
  int after = dup(inherited);
  EXPECT_EQ(after, before);
  close(after);
  close(inherited);
}

TEST_F(WorkerTest, AStuckChildEndsWithItsParent) {
  // The worker inherits the pipe as its output, so the pipe closes as it ends.
  std::array<int, 2> output = {};
  ASSERT_EQ(pipe(output.data()), 0);
  pid_t parent = fork();
  if (parent == 0) {
    dup2(output[1], STDERR_FILENO);
    auto worker = start();
    must(worker->call({}, 60s));
    ualarm(100000, 0);
    must(worker->call(ask("hang"), 60s));
    _exit(1);
  }
  close(output[1]);
  int status = 0;
  waitpid(parent, &status, 0);
  EXPECT_EQ(WTERMSIG(status), SIGALRM);
  pollfd closed = {output[0], 0, 0};
  EXPECT_EQ(poll(&closed, 1, 60000), 1);
  close(output[0]);
}

} // namespace
