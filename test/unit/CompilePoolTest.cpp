// One pool under several threads that submit to it, as with `hip:all`.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "wavetune/Tuner/CompilePool.h"

#include "RuntimeTestSupport.h"

#include <atomic>

using namespace wavetune;
using testing::HasSubstr;

namespace {

struct CompilePoolTest : RuntimeFixture {
  CompilePool::StartWorker startWorker() {
    return [this] {
      ++started;
      return Worker::start(besideStandIn("scripted-worker"));
    };
  }
  static Message ask(StringRef action, int number) {
    return {llvm::json::Object{{"do", action}}, {std::to_string(number)}};
  }

  std::atomic<int> started = 0;
};

TEST_F(CompilePoolTest, GivesEachThreadItsOwnRepliesAndFailures) {
  constexpr int submitters = 6, requests = 100, workers = 3;
  CompilePool pool(startWorker(), workers);
  auto submitAll = [&](int first) {
    std::vector<CompilePool::Pending> pending;
    for (int i = 0; i < requests; ++i)
      pending.push_back(
          pool.submit(ask(i == first % 7 ? "exit" : "echo", first + i)));
    for (int i = 0; i < requests; ++i) {
      Build build = must(pending[i].get());
      if (i == first % 7)
        EXPECT_THAT(build.failure, HasSubstr("exited with code 7"));
      else
        EXPECT_EQ(build.reply.blobs, ask("", first + i).blobs);
    }
  };
  std::vector<std::jthread> threads;
  for (int thread = 0; thread < submitters; ++thread)
    threads.emplace_back(submitAll, thread * requests);
  threads.clear();
  EXPECT_LE(started, workers + submitters);
}

TEST_F(CompilePoolTest, EndsWithRequestsStillWaiting) {
  constexpr int rounds = 5, workers = 2;
  for (int round = 0; round < rounds; ++round) {
    CompilePool pool(startWorker(), workers);
    CompilePool::Pending first = pool.submit(ask("echo", round));
    for (int i = 0; i < 200; ++i)
      pool.submit(ask("echo", i));
    EXPECT_EQ(must(first.get()).reply.blobs, ask("", round).blobs);
  }
  EXPECT_LE(started, rounds * workers);
}

TEST_F(CompilePoolTest, TellsEveryRequestThatNoCompilerStarts) {
  CompilePool pool([&] { return Worker::start(path("absent")); }, 4);
  std::vector<CompilePool::Pending> pending;
  for (int i = 0; i < 16; ++i)
    pending.push_back(pool.submit(ask("echo", i)));
  for (CompilePool::Pending &one : pending)
    EXPECT_THAT(errorOf(one.get()), HasSubstr("cannot start"));
}

} // namespace
