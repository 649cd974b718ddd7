// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "wavetune/Tuner/CompilePool.h"

using namespace wavetune;

/// A compiler that takes longer is taken to hang.
constexpr std::chrono::minutes compileTimeout(3);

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

Expected<Build> CompilePool::compile(std::unique_ptr<Worker> &worker,
                                     const Message &request) {
  if (!worker || !worker->isAlive()) {
    WT_TRY(worker, startWorker());
  }
  Expected<Message> reply = worker->call(request, compileTimeout);
  if (!reply)
    return Build{.failure = "does not compile: " + toString(reply.takeError())};
  return Build{.reply = std::move(*reply)};
}

void CompilePool::serve() {
  std::unique_ptr<Worker> worker;
  while (std::optional<Job> job = takeJob()) {
    Expected<Build> build = compile(worker, job->request);
    std::scoped_lock lock(mutex);
    --unfinished;
    job->result.set_value(std::move(build));
  }
}
