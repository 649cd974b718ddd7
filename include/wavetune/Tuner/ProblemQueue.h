// Shares a list of problems among the devices of each target.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_TUNER_PROBLEMQUEUE_H
#define WAVETUNE_TUNER_PROBLEMQUEUE_H

#include "wavetune/Support/Error.h"

#include "llvm/ADT/STLFunctionalExtras.h"

#include <condition_variable>
#include <deque>
#include <mutex>
#include <optional>
#include <set>
#include <tuple>
#include <vector>

namespace wavetune {

/// Devices, targets and problems are numbers, whose meaning is the caller's.
class ProblemQueue {
public:
  /// The devices of one target, and its problems in the order to begin them.
  struct Group {
    std::vector<size_t> devices;
    std::deque<size_t> problems;
  };

  struct Job {
    size_t group, device, problem;
    /// How many problems this device can expect to take, this one included.
    size_t turns;
  };

  /// `DeviceBroken` sets the device aside, and gives the problem to another of
  /// its group. Any other error stops the queue.
  using Work = llvm::function_ref<Error(const Job &)>;
  using OnSetAside = llvm::function_ref<void(const Job &, StringRef reason)>;

  explicit ProblemQueue(std::vector<Group> groups);

  /// Calls `work` on a thread for each device, until every problem is done or
  /// has no device left. Returns the first error that stopped the queue.
  Error run(Work work, OnSetAside onSetAside);

  /// Within `work`, gives the problem to a device of its group that has not
  /// passed it on yet. Returns false if there is none.
  bool passOn(const Job &job);

  /// Lets the jobs that have begun end, and begins no more.
  void stop();

  /// After `run`, the problems of `group` for which no device was left.
  std::vector<size_t> stranded(size_t group) const;

private:
  bool isPassedByAll(size_t group, size_t problem) const;
  std::deque<size_t>::iterator nextFor(size_t group, size_t device);
  std::optional<Job> takeIfAny(size_t group, size_t device);
  std::optional<Job> waitForJob(size_t group, size_t device);
  Error serve(size_t group, size_t device, std::optional<Job> job, Work work,
              OnSetAside onSetAside);
  void finish(const Job &job, bool isBroken);

  /// A device that is set aside leaves its group.
  std::vector<Group> groups;
  /// The number of jobs in hand, for each group.
  std::vector<size_t> busy;
  /// The group, problem and device of each call of `passOn`.
  std::set<std::tuple<size_t, size_t, size_t>> passed;
  bool stopped = false;
  mutable std::mutex mutex;
  std::condition_variable changed;
};

} // namespace wavetune

#endif // WAVETUNE_TUNER_PROBLEMQUEUE_H
