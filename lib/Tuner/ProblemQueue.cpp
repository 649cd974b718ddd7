// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "wavetune/Tuner/ProblemQueue.h"

#include "wavetune/Runtime/DeviceBroken.h"

#include "llvm/Support/MathExtras.h"

#include <future>

using namespace wavetune;

ProblemQueue::ProblemQueue(std::vector<Group> groups)
    : groups(std::move(groups)), busy(this->groups.size()) {}

void ProblemQueue::stop() {
  std::scoped_lock lock(mutex);
  stopped = true;
  changed.notify_all();
}

std::vector<size_t> ProblemQueue::stranded(size_t group) const {
  std::scoped_lock lock(mutex);
  const auto &[devices, problems] = groups[group];
  if (!devices.empty())
    return {};
  return {problems.begin(), problems.end()};
}

bool ProblemQueue::passOn(const Job &job) {
  std::scoped_lock lock(mutex);
  passed.emplace(job.group, job.problem, job.device);
  if (isPassedByAll(job.group, job.problem))
    return false;
  groups[job.group].problems.push_front(job.problem);
  return true;
}

bool ProblemQueue::isPassedByAll(size_t group, size_t problem) const {
  return llvm::all_of(groups[group].devices, [&](size_t device) {
    return passed.contains({group, problem, device});
  });
}

/// A problem comes back to a device if those that it was meant for have broken.
std::deque<size_t>::iterator ProblemQueue::nextFor(size_t group,
                                                   size_t device) {
  return llvm::find_if(groups[group].problems, [&](size_t problem) {
    return !passed.contains({group, problem, device}) ||
           isPassedByAll(group, problem);
  });
}

/// The caller holds the mutex.
std::optional<ProblemQueue::Job> ProblemQueue::takeIfAny(size_t group,
                                                         size_t device) {
  auto &[devices, problems] = groups[group];
  auto next = nextFor(group, device);
  if (stopped || next == problems.end())
    return std::nullopt;
  Job job{group, device, *next,
          llvm::divideCeil(problems.size(), devices.size())};
  problems.erase(next);
  ++busy[group];
  return job;
}

/// A device with nothing to do stays as a spare while others are at work.
std::optional<ProblemQueue::Job> ProblemQueue::waitForJob(size_t group,
                                                          size_t device) {
  std::unique_lock lock(mutex);
  changed.wait(lock, [&] {
    const std::deque<size_t> &problems = groups[group].problems;
    return stopped || nextFor(group, device) != problems.end() ||
           (problems.empty() && busy[group] == 0);
  });
  return takeIfAny(group, device);
}

void ProblemQueue::finish(const Job &job, bool isBroken) {
  std::scoped_lock lock(mutex);
  --busy[job.group];
  if (isBroken) {
    llvm::erase(groups[job.group].devices, job.device);
    // If the problem is what breaks devices, the rest of the list goes first.
    groups[job.group].problems.push_back(job.problem);
  }
  changed.notify_all();
}

Error ProblemQueue::serve(size_t group, size_t device, std::optional<Job> job,
                          Work work, OnSetAside onSetAside) {
  if (!job)
    job = waitForJob(group, device);
  for (; job; job = waitForJob(group, device)) {
    Error error = work(*job);
    if (error.isA<DeviceBroken>()) {
      onSetAside(*job, toString(std::move(error)));
      finish(*job, /*isBroken=*/true);
      break;
    }
    if (error) {
      stop();
      return error;
    }
    finish(*job, /*isBroken=*/false);
  }
  return Error::success();
}

Error ProblemQueue::run(Work work, OnSetAside onSetAside) {
  std::vector<std::future<Error>> threads;
  {
    // Each device has its first problem before any can take a second.
    std::scoped_lock lock(mutex);
    for (size_t group = 0; group < groups.size(); ++group)
      for (size_t device : groups[group].devices)
        threads.push_back(
            std::async(std::launch::async, &ProblemQueue::serve, this, group,
                       device, takeIfAny(group, device), work, onSetAside));
  }
  Error first = Error::success();
  for (std::future<Error> &thread : threads) {
    Error error = thread.get();
    if (first)
      llvm::consumeError(std::move(error));
    else
      first = std::move(error);
  }
  return first;
}
