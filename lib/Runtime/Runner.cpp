// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "wavetune/Runtime/Runner.h"

#include "KernelData.h"
#include "RunnerProcess.h"
#include "wavetune/Runtime/DeviceBroken.h"

#include "llvm/ADT/ScopeExit.h"

#include <cmath>
#include <set>

using namespace wavetune;

namespace {

/// For a user's kernel, whose work is not known.
constexpr Seconds defaultLaunchTimeout(60);

/// Far longer than it takes to fill, copy and check the problem's operands.
Seconds handlingTime(const AnyProblem &problem) {
  double bytes = 0;
  for (const Operand &operand : problem->operands())
    bytes += double(operand.bytes());
  return Seconds(bytes / 20e6);
}

/// Far longer than the slowest sound kernel takes to be checked.
Seconds hangTime(const AnyProblem &problem, const Target &target) {
  double slowestFlops = target.isHost() ? 0.25e9 : 20e9;
  return leastHangTime + Seconds(problem->flops() / slowestFlops) +
         handlingTime(problem);
}

class ProcessRunner final : public Runner {
public:
  explicit ProcessRunner(RunnerProcess process) : process(std::move(process)) {}

  const DeviceInfo &device() const override { return process.device(); }
  void setReference(MakeReference make) override {
    process.setReference(std::move(make));
  }
  Error prepare(const AnyProblem &next) override;
  Expected<Outcome> measure(const Candidate &candidate,
                            std::optional<double> toBeatMicroseconds) override;
  Expected<std::vector<Outcome>> race(ArrayRef<Candidate> candidates) override;
  Expected<std::vector<std::string>> prepareKernel(KernelJob next) override;
  size_t addCandidate(std::vector<KernelWorkload> launches) override {
    added.push_back(std::move(launches));
    return job.codes.size() + added.size() - 1;
  }
  Expected<Sample> sample(size_t candidate, size_t workload) override;
  Expected<double> timeProbe(const Probe &probe, StringRef code) override;

private:
  Error makeReady();
  Error admit(const Candidate &candidate);
  Expected<std::vector<Timing>> time(Request request, Message message,
                                     size_t count);
  Expected<bool> admitAll(ArrayRef<Candidate> candidates,
                          llvm::MutableArrayRef<Outcome> outcomes);
  Error findCulprits(ArrayRef<Candidate> candidates,
                     llvm::MutableArrayRef<Outcome> outcomes);

  Error sendJob();
  Expected<std::vector<std::string>> calibrate(size_t workload);
  Expected<double> checkAndTime(size_t candidate, size_t workload);
  Seconds launchTimeout(const KernelWorkload &workload) const;

  Seconds checkTimeout() const {
    return process.timeoutOr(hangTime(*problem, device().target));
  }

  RunnerProcess process;
  std::optional<AnyProblem> problem;
  bool hasPassedOne = false;
  /// How long the candidates that are loaded took to check, one run each.
  Seconds checkTime = {};
  /// It has no codes unless a kernel is prepared.
  KernelJob job;
  /// The candidates after the job's own.
  std::vector<std::vector<KernelWorkload>> added;
  /// The candidates and workloads whose outputs this process has checked.
  std::set<std::pair<size_t, size_t>> checked;
};

} // namespace

Error ProcessRunner::prepare(const AnyProblem &next) {
  problem.reset();
  job = {};
  WT_CHECK(process.insist([&] {
    return process
        .call(Request::Prepare, {{}, {next.key()}},
              startTimeout + handlingTime(next))
        .takeError();
  }));
  process.markPrepared();
  problem = next;
  return Error::success();
}

/// Leaves a process that has the problem prepared and no candidate loaded.
Error ProcessRunner::makeReady() {
  if (!problem)
    return makeError("no problem has been prepared");
  checkTime = {};
  WT_CHECK(process.checkDrift());
  // A process that has failed since the last candidate is not the next's fault.
  if (process.isPrepared())
    llvm::consumeError(
        process.call(Request::Clear, {}, startTimeout).takeError());
  return process.isPrepared() ? Error::success()
                              : prepare(AnyProblem(*problem));
}

Error ProcessRunner::admit(const Candidate &candidate) {
  WT_CHECK(process.call(Request::Admit, pack(candidate), checkTimeout())
               .takeError());
  checkTime += process.lastCallTime();
  return Error::success();
}

Expected<std::vector<Timing>>
ProcessRunner::time(Request request, Message message, size_t count) {
  // Timing takes about a second, or about ten runs of each slow kernel.
  Seconds timeout = checkTimeout() + Seconds(3) + 30 * checkTime;
  WT_TRY(Message reply, process.call(request, std::move(message), timeout));
  WT_TRY(std::vector<Timing> timings, unpack<std::vector<Timing>>(reply));
  if (timings.size() != count)
    return makeError("wavetune-runner gave {0} times for {1} candidates",
                     timings.size(), count);
  return timings;
}

Expected<Outcome>
ProcessRunner::measure(const Candidate &candidate,
                       std::optional<double> toBeatMicroseconds) {
  Message request;
  if (toBeatMicroseconds && std::isfinite(*toBeatMicroseconds))
    request.fields["to_beat"] = *toBeatMicroseconds;
  Outcome outcome;
  auto checkAndTime = [&]() -> Error {
    WT_CHECK(admit(candidate));
    WT_TRY(std::vector<Timing> timings, time(Request::Time, request, 1));
    outcome.timing = timings.front();
    return Error::success();
  };
  bool isSuspect = false;
  auto watch = [&]() -> Error {
    Error error = checkAndTime();
    isSuspect = hasPassedOne && error && !error.isA<DeviceBroken>();
    return error;
  };
  Expected<std::string> failure =
      process.attempt([&] { return makeReady(); }, watch);
  if (isSuspect && failure.errorIsA<DeviceBroken>())
    return llvm::make_error<BrokenUnderCandidate>(
        llvm::toString(failure.takeError()));
  WT_TRY(outcome.failure, std::move(failure));
  hasPassedOne |= outcome.failure.empty();
  return outcome;
}

/// Loads the candidates that have not failed. Returns false if one more does.
Expected<bool>
ProcessRunner::admitAll(ArrayRef<Candidate> candidates,
                        llvm::MutableArrayRef<Outcome> outcomes) {
  size_t index = 0;
  auto admitEach = [&]() -> Error {
    for (index = 0; index < candidates.size(); ++index)
      if (outcomes[index].failure.empty())
        WT_CHECK(admit(candidates[index]));
    return Error::success();
  };
  WT_TRY(std::string failure,
         process.attempt([&] { return makeReady(); }, admitEach));
  if (!failure.empty())
    outcomes[index].failure = failure;
  return failure.empty();
}

/// Runs each candidate alone, since a failed race does not say whose fault it
/// was.
Error ProcessRunner::findCulprits(ArrayRef<Candidate> candidates,
                                  llvm::MutableArrayRef<Outcome> outcomes) {
  for (auto [candidate, outcome] : llvm::zip_equal(candidates, outcomes)) {
    if (!outcome.failure.empty())
      continue;
    WT_TRY(Outcome alone, measure(candidate, std::nullopt));
    outcome.failure = alone.failure;
  }
  return Error::success();
}

Expected<std::vector<Outcome>>
ProcessRunner::race(ArrayRef<Candidate> candidates) {
  std::vector<Outcome> outcomes(candidates.size());
  auto isSound = [](const Outcome &outcome) { return outcome.failure.empty(); };
  int attempts = 0;
  while (size_t count = llvm::count_if(outcomes, isSound)) {
    WT_TRY(bool allPassed, admitAll(candidates, outcomes));
    if (!allPassed)
      continue;
    Expected<std::vector<Timing>> timings = time(Request::Race, {}, count);
    if (timings) {
      for (auto [outcome, timing] :
           llvm::zip(llvm::make_filter_range(outcomes, isSound), *timings))
        outcome.timing = timing;
      break;
    }
    std::string failure = llvm::toString(timings.takeError());
    WT_TRY(bool again, process.deservesRetry(failure));
    if (++attempts == maxTries)
      return makeError("the comparison of the best candidates keeps failing: "
                       "{0}",
                       failure);
    if (!again)
      WT_CHECK(findCulprits(candidates, outcomes));
  }
  return outcomes;
}

static Error inWorkload(const KernelWorkload &workload, Error error) {
  StringRef colon = workload.place.empty() ? "" : ": ";
  return withContext(workload.place + colon + "workload '" + workload.name +
                         "'",
                     std::move(error));
}

Seconds ProcessRunner::launchTimeout(const KernelWorkload &workload) const {
  // Making and comparing 16-bit floats is the slowest of the handling.
  Seconds handling(double(bufferBytes(workload)) / 4e6);
  return handling + (job.timeoutSeconds
                         ? Seconds(*job.timeoutSeconds)
                         : process.timeoutOr(defaultLaunchTimeout));
}

/// Leaves a process that has the untuned kernel's outputs for every workload.
Error ProcessRunner::sendJob() {
  checked.clear();
  Message codes = {{}, {job.symbol}};
  llvm::append_range(codes.blobs, job.codes);
  WT_CHECK(process.call(Request::PrepareKernel, std::move(codes), startTimeout)
               .takeError());
  for (const KernelWorkload &workload : job.workloads) {
    Expected<Message> reply =
        process.call(Request::AddWorkload, pack(workload),
                     launchTimeout(workload) + firstLaunchTime);
    WT_CHECK(inWorkload(workload, reply.takeError()));
  }
  process.markPrepared();
  return Error::success();
}

static Message nameLaunch(size_t candidate, size_t workload) {
  return {llvm::json::Object{{"candidate", candidate}, {"workload", workload}},
          {}};
}

/// Keeps the tolerances in the job, so that a later process applies the same.
Expected<std::vector<std::string>> ProcessRunner::calibrate(size_t workload) {
  WT_TRY(
      Message reply,
      process.call(Request::Calibrate, nameLaunch(0, workload),
                   calibrationRuns * launchTimeout(job.workloads[workload])));
  WT_TRY(Calibration calibration, unpack<Calibration>(reply));
  ArrayRef<double> tolerances = calibration.tolerances;
  for (KernelArgument &argument : llvm::concat<KernelArgument>(
           job.workloads[workload].arguments, job.workloads[workload].globals))
    if (auto *buffer = std::get_if<BufferArgument>(&argument.value);
        buffer && !tolerances.empty())
      buffer->tolerance = tolerances.consume_front();
  return calibration.notes;
}

Expected<std::vector<std::string>>
ProcessRunner::prepareKernel(KernelJob next) {
  problem.reset();
  job = std::move(next);
  added.clear();
  llvm::scope_exit forget([&] { job = {}; });
  if (device().target.isHost())
    return makeError("'{0}' needs an AMD GPU to run on, and the device is the "
                     "CPU; a dry run needs none",
                     job.symbol);
  std::vector<std::string> notes;
  std::vector<KernelWorkload> given = job.workloads;
  WT_CHECK(process.insist([&]() -> Error {
    job.workloads = given;
    notes.clear();
    WT_CHECK(sendJob());
    for (auto [index, workload] : llvm::enumerate(job.workloads)) {
      Expected<std::vector<std::string>> more = calibrate(index);
      if (!more)
        return inWorkload(workload, more.takeError());
      for (const std::string &note : *more)
        notes.push_back("workload '" + workload.name + "': " + note);
    }
    return Error::success();
  }));
  forget.release();
  return notes;
}

Expected<double> ProcessRunner::checkAndTime(size_t candidate,
                                             size_t workload) {
  Seconds timeout = launchTimeout(job.workloads[workload]);
  Message request = nameLaunch(candidate, workload);
  bool isNew = checked.emplace(candidate, workload).second;
  if (isNew && candidate >= job.codes.size()) {
    Message launch = pack(added[candidate - job.codes.size()][workload]);
    for (const auto &[name, number] : request.fields)
      launch.fields[name] = number;
    WT_CHECK(
        process.call(Request::AddLaunch, launch, startTimeout).takeError());
  }
  // The check is also the warm-up.
  if (isNew)
    WT_CHECK(process.call(Request::CheckKernel, request, timeout).takeError());
  return process.callForTime(Request::TimeKernel, request, timeout);
}

Expected<Sample> ProcessRunner::sample(size_t candidate, size_t workload) {
  if (candidate >= job.codes.size() + added.size() ||
      workload >= job.workloads.size())
    return makeError("candidate {0} has not been prepared for workload {1}",
                     candidate, workload);
  auto ready = [&]() -> Error {
    WT_CHECK(process.checkDrift());
    if (process.isPrepared())
      return Error::success();
    return process.insist([&] { return sendJob(); });
  };
  Sample sample;
  auto take = [&] {
    return checkAndTime(candidate, workload).moveInto(sample.cost);
  };
  WT_TRY(sample.failure, process.attempt(ready, take));
  return sample;
}

Expected<double> ProcessRunner::timeProbe(const Probe &probe, StringRef code) {
  problem.reset();
  job = {};
  return process.callForTime(
      Request::TimeProbe, pack(ReferenceKernel{probe, code.str()}),
      firstLaunchTime + process.timeoutOr(defaultLaunchTimeout));
}

Expected<std::unique_ptr<Runner>> Runner::start(StringRef executable,
                                                StringRef device) {
  WT_TRY(RunnerProcess process, RunnerProcess::start(executable, device));
  return std::make_unique<ProcessRunner>(std::move(process));
}
