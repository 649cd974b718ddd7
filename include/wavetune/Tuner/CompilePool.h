// Compiles in child processes, several at a time.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_TUNER_COMPILEPOOL_H
#define WAVETUNE_TUNER_COMPILEPOOL_H

#include "wavetune/Support/Worker.h"

#include <condition_variable>
#include <deque>
#include <functional>
#include <future>
#include <mutex>
#include <thread>

namespace wavetune {

/// What compiling one candidate gave: a reply, or the reason that it has none.
struct Build {
  Message reply;
  std::string failure;
};

/// No compiler could start or write its files, which is the fault of no
/// candidate or problem.
class CannotCompile : public llvm::ErrorInfo<CannotCompile, llvm::StringError> {
public:
  explicit CannotCompile(const std::string &message)
      : ErrorInfo(message, llvm::inconvertibleErrorCode()) {}
  static inline char ID = 0; // NOLINT(readability-identifier-naming)
};

/// Each thread owns a process, because lld cannot link on two threads at once,
/// and because an abort in LLVM must cost only one candidate.
class CompilePool {
public:
  using StartWorker = std::function<Expected<std::unique_ptr<Worker>>()>;
  /// Its only error is `CannotCompile`.
  using Pending = std::future<Expected<Build>>;

  /// No thread or process starts until there is work for it.
  CompilePool(StartWorker startWorker, unsigned size);
  /// Drops the requests that have not begun, and waits for the others.
  ~CompilePool();

  unsigned size() const { return maxThreads; }
  Pending submit(Message request);

private:
  struct Job {
    Message request;
    std::promise<Expected<Build>> result;
  };

  std::optional<Job> takeJob();
  Expected<Build> compile(std::unique_ptr<Worker> &worker,
                          const Message &request);
  void serve();

  StartWorker startWorker;
  unsigned maxThreads;
  std::vector<std::thread> threads;
  std::mutex mutex;
  std::condition_variable changed;
  std::deque<Job> jobs;
  size_t unfinished = 0;
  bool stopping = false;
};

} // namespace wavetune

#endif // WAVETUNE_TUNER_COMPILEPOOL_H
