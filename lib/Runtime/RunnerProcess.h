// The process behind a `Runner`, and the watch over its device's health.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_LIB_RUNTIME_RUNNERPROCESS_H
#define WAVETUNE_LIB_RUNTIME_RUNNERPROCESS_H

#include "Protocol.h"
#include "wavetune/Runtime/Drift.h"

namespace wavetune {

using Seconds = std::chrono::duration<double>;

/// A HIP runtime can take this long to start on a machine with many GPUs.
constexpr Seconds startTimeout(120);
/// HIP sets up its queues and its own kernels on first use.
constexpr Seconds firstLaunchTime(10);
/// The least that a kernel is given before it counts as hung.
constexpr Seconds leastHangTime(20);
/// How often work is tried whose failures were not its own.
constexpr int maxTries = 3;

class RunnerProcess {
public:
  static Expected<RunnerProcess> start(StringRef executable, StringRef device);

  const DeviceInfo &device() const { return *info; }
  /// `WAVETUNE_TIMEOUT`, or else `otherwise`.
  Seconds timeoutOr(Seconds otherwise) const {
    return userTimeout.value_or(otherwise);
  }

  /// Starts a process if there is none, and waits for the device's lock, which
  /// does not count against `timeout`. Any failure ends the process: a GPU's
  /// faults are sticky, and a kernel that went wrong may have written anywhere.
  Expected<Message> call(Request request, Message message, Seconds timeout);
  Seconds lastCallTime() const { return callTime; }
  /// For a reply that is one time.
  Expected<double> callForTime(Request request, Message message,
                               Seconds timeout);

  /// Whether the process has been given a problem or a kernel to hold.
  bool isPrepared() const { return prepared; }
  void markPrepared() { prepared = true; }

  /// After a call has failed, finds whether something other than its work was
  /// to blame, and has passed. Fails with `DeviceBroken` if it does not pass.
  Expected<bool> deservesRetry(StringRef failure);
  /// Runs `ready`, whose error is returned, and then `work`, until that does
  /// not deserve a retry. Returns why it failed, or nothing.
  Expected<std::string> attempt(llvm::function_ref<Error()> ready,
                                llvm::function_ref<Error()> work);
  /// The same for work whose failure is an error.
  Error insist(llvm::function_ref<Error()> work);

  void setReference(MakeReference make) {
    if (!makeReference)
      makeReference = std::move(make);
  }
  /// Times the reference if that is due, and warns if its time has changed.
  Error checkDrift();

private:
  using Clock = std::chrono::steady_clock;

  RunnerProcess() = default;
  Error open();
  void stop();
  Expected<Message> send(const Message &message, Seconds timeout);
  const std::optional<ReferenceKernel> &reference();
  Expected<double> timeReference(const ReferenceKernel &kernel);
  Error checkHealth();
  Error broken(const std::string &why);

  std::string executable, deviceName;
  std::optional<Seconds> userTimeout;
  std::unique_ptr<Worker> worker;
  std::optional<DeviceInfo> info;
  bool prepared = false;
  Seconds callTime = {};

  /// What is known of the last failure.
  Worker::Ending ending = Worker::Ending::Own;
  std::string whyBroken;

  MakeReference makeReference;
  bool madeReference = false;
  std::optional<ReferenceKernel> referenceKernel;
  Seconds driftInterval = {};
  Clock::time_point lastDriftCheck = Clock::now();
  Drift drift{0};
};

} // namespace wavetune

#endif // WAVETUNE_LIB_RUNTIME_RUNNERPROCESS_H
