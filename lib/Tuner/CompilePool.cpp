// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "wavetune/Tuner/CompilePool.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace wavetune;

/// A compiler that takes longer is taken to hang.
constexpr std::chrono::minutes compileTimeout(3);
/// A request whose compiler is killed this often is what exhausts the memory.
constexpr int maxKills = 3;

CompilePool::CompilePool(StartWorker startWorker, unsigned size)
    : startWorker(std::move(startWorker)), maxThreads(std::max(size, 1U)) {}

CompilePool::~CompilePool() {
  {
    std::scoped_lock lock(mutex);
    stopping = true;
  }
  changed.notify_all();
  for (std::thread &thread : threads)
    thread.join();
}

CompilePool::Pending CompilePool::submit(Message request) {
  std::scoped_lock lock(mutex);
  jobs.push_back({.request = std::move(request)});
  if (++unfinished > threads.size() && threads.size() < maxThreads)
    threads.emplace_back([this] { serve(); });
  changed.notify_one();
  return jobs.back().result.get_future();
}

std::optional<CompilePool::Job> CompilePool::takeJob() {
  std::unique_lock lock(mutex);
  changed.wait(lock, [&] { return stopping || !jobs.empty(); });
  if (stopping)
    return std::nullopt;
  Job job = std::move(jobs.front());
  jobs.pop_front();
  return job;
}

/// A compiler that has no room for its files fails whatever it is given.
static Error checkRoomForFiles() {
  constexpr size_t roomBytes = 1 << 20;
  llvm::SmallString<128> path;
  int descriptor = -1;
  std::error_code code =
      llvm::sys::fs::createTemporaryFile("wavetune", "tmp", descriptor, path);
  if (!code) {
    std::ignore = llvm::sys::fs::remove(path);
    llvm::raw_fd_ostream file(descriptor, /*shouldClose=*/true);
    file << std::string(roomBytes, 'x');
    file.close();
    code = file.error();
    file.clear_error();
  }
  if (!code)
    return Error::success();
  llvm::sys::path::system_temp_directory(/*erasedOnReboot=*/true, path);
  return makeError("cannot write the compiler's files in '{0}': {1}; make "
                   "room, or set TMPDIR",
                   path, code.message());
}

Expected<Build> CompilePool::compile(std::unique_ptr<Worker> &worker,
                                     const Message &request) {
  for (int tries = 1;; ++tries) {
    if (!worker || !worker->isAlive()) {
      WT_TRY(worker, startWorker());
    }
    Expected<Message> reply = worker->call(request, compileTimeout);
    if (reply)
      return Build{.reply = std::move(*reply)};
    std::string failure = toString(reply.takeError());
    WT_CHECK(checkRoomForFiles());
    if (worker->howItEnded() != Worker::Ending::Killed || tries == maxKills)
      return Build{.failure = "does not compile: " + failure};
  }
}

void CompilePool::serve() {
  std::unique_ptr<Worker> worker;
  while (std::optional<Job> job = takeJob()) {
    Expected<Build> build = compile(worker, job->request);
    if (!build)
      build = llvm::make_error<CannotCompile>(toString(build.takeError()));
    std::scoped_lock lock(mutex);
    --unfinished;
    job->result.set_value(std::move(build));
  }
}
