// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "wavetune/Runtime/Runner.h"

#include "KernelData.h"
#include "Protocol.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/Process.h"

#include <cmath>
#include <set>

using namespace wavetune;
using Seconds = std::chrono::duration<double>;

namespace {

/// A HIP runtime can take this long to start on a machine with many GPUs.
constexpr Seconds startTimeout(120);
constexpr Seconds maxTimeout(1e6);
/// For a user's kernel, whose work is not known.
constexpr Seconds defaultLaunchTimeout(60);
/// HIP sets up its queues and its own kernels on first use.
constexpr Seconds firstLaunchTime(10);

/// Far longer than it takes to fill, copy and check the problem's matrices.
Seconds handlingTime(const GemmProblem &problem) {
  return Seconds(
      double(problem.aBytes() + problem.bBytes() + problem.cBytes()) / 20e6);
}

/// Far longer than the slowest sound kernel takes to be checked.
Seconds hangTime(const GemmProblem &problem, const Target &target) {
  double slowestFlops = target.isHost() ? 0.25e9 : 20e9;
  return Seconds(20 + problem.flops() / slowestFlops) + handlingTime(problem);
}

Expected<std::optional<Seconds>> timeoutFromEnvironment() {
  std::string text =
      llvm::sys::Process::GetEnv("WAVETUNE_TIMEOUT").value_or("");
  if (text.empty())
    return std::nullopt;
  double seconds = 0;
  if (!llvm::to_float(text, seconds) || !(seconds > 0))
    return makeError("WAVETUNE_TIMEOUT must be a positive number of seconds, "
                     "not '{0}'",
                     text);
  return Seconds(seconds);
}

class ProcessRunner final : public Runner {
public:
  ProcessRunner(StringRef executable, StringRef deviceName,
                std::optional<Seconds> userTimeout)
      : executable(executable), deviceName(deviceName),
        userTimeout(userTimeout) {}

  Error startProcess();

  const DeviceInfo &device() const override { return *info; }
  Error prepare(const GemmProblem &next) override;
  Expected<Outcome> measure(const Candidate &candidate,
                            std::optional<double> toBeatMicroseconds) override;
  Expected<std::vector<Outcome>> race(ArrayRef<Candidate> candidates) override;
  Expected<std::vector<std::string>> prepareKernel(KernelJob next) override;
  Expected<Sample> sample(size_t candidate, size_t workload) override;
  Expected<double> timeProbe(const Probe &probe, StringRef code) override;

private:
  Expected<Message> call(Request request, Message message, Seconds timeout);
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
  Expected<Message> runKernel(Request request, size_t candidate,
                              size_t workload, int launches = 1);
  Expected<double> checkAndTime(size_t candidate, size_t workload);
  Seconds launchTimeout(const KernelWorkload &workload) const;

  Seconds checkTimeout() const {
    return userTimeout.value_or(hangTime(*problem, info->target));
  }

  std::string executable, deviceName;
  std::optional<Seconds> userTimeout;
  std::unique_ptr<Worker> worker;
  std::optional<DeviceInfo> info;
  std::optional<GemmProblem> problem;
  /// How long the candidates that are loaded took to check, one run each.
  Seconds checkTime = {};
  /// It has no codes unless a kernel is prepared.
  KernelJob job;
  /// The candidates and workloads whose outputs this process has checked.
  std::set<std::pair<size_t, size_t>> checked;
};

} // namespace

/// Any failure ends the process: a GPU's faults are sticky, and a kernel that
/// went wrong may have written anywhere.
Expected<Message> ProcessRunner::call(Request request, Message message,
                                      Seconds timeout) {
  message.fields["request"] = int(request);
  Expected<Message> reply =
      worker->call(message, std::chrono::ceil<std::chrono::milliseconds>(
                                std::min(timeout, maxTimeout)));
  if (!reply)
    worker.reset();
  return reply;
}

Error ProcessRunner::startProcess() {
  WT_TRY(worker, Worker::start(executable));
  WT_TRY(Message reply, call(Request::Open, {{}, {deviceName}}, startTimeout));
  WT_TRY(DeviceInfo opened, unpackDeviceInfo(reply));
  if (!info)
    info = opened;
  if (opened.target == info->target)
    return Error::success();
  worker.reset();
  return makeError("the device changed from {0} to {1} during the run",
                   info->target.describe(), opened.target.describe());
}

Error ProcessRunner::prepare(const GemmProblem &next) {
  problem.reset();
  job = {};
  WT_CHECK(next.verifySizes());
  if (!worker)
    WT_CHECK(startProcess());
  WT_CHECK(call(Request::Prepare, pack(next), startTimeout + handlingTime(next))
               .takeError());
  problem = next;
  return Error::success();
}

/// Leaves a process that has the problem prepared and no candidate loaded.
Error ProcessRunner::makeReady() {
  if (!problem)
    return makeError("no problem has been prepared");
  checkTime = {};
  // A process that has failed since the last candidate is not the next's fault.
  if (worker)
    llvm::consumeError(call(Request::Clear, {}, startTimeout).takeError());
  return worker ? Error::success() : prepare(GemmProblem(*problem));
}

Error ProcessRunner::admit(const Candidate &candidate) {
  auto start = std::chrono::steady_clock::now();
  WT_CHECK(call(Request::Admit, pack(candidate), checkTimeout()).takeError());
  checkTime += std::chrono::steady_clock::now() - start;
  return Error::success();
}

Expected<std::vector<Timing>>
ProcessRunner::time(Request request, Message message, size_t count) {
  // Timing takes about a second, or about ten runs of each slow kernel.
  Seconds timeout = checkTimeout() + Seconds(3) + 30 * checkTime;
  WT_TRY(Message reply, call(request, std::move(message), timeout));
  WT_TRY(std::vector<Timing> timings, unpackTimings(reply));
  if (timings.size() != count)
    return makeError("wavetune-runner gave {0} times for {1} candidates",
                     timings.size(), count);
  return timings;
}

static Outcome failed(Error error) {
  return {std::nullopt, llvm::toString(std::move(error))};
}

Expected<Outcome>
ProcessRunner::measure(const Candidate &candidate,
                       std::optional<double> toBeatMicroseconds) {
  WT_CHECK(makeReady());
  if (Error error = admit(candidate))
    return failed(std::move(error));
  Message request;
  if (toBeatMicroseconds && std::isfinite(*toBeatMicroseconds))
    request.fields["to_beat"] = *toBeatMicroseconds;
  Expected<std::vector<Timing>> timings = time(Request::Time, request, 1);
  if (!timings)
    return failed(timings.takeError());
  return Outcome{timings->front(), ""};
}

/// Loads the candidates that have not failed. Returns false if one more does.
Expected<bool>
ProcessRunner::admitAll(ArrayRef<Candidate> candidates,
                        llvm::MutableArrayRef<Outcome> outcomes) {
  WT_CHECK(makeReady());
  for (auto [candidate, outcome] : llvm::zip_equal(candidates, outcomes)) {
    if (!outcome.failure.empty())
      continue;
    if (Error error = admit(candidate)) {
      outcome = failed(std::move(error));
      return false;
    }
  }
  return true;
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
  constexpr int maxAttempts = 3;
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
    if (++attempts == maxAttempts)
      return withContext("the comparison of the best candidates keeps failing",
                         timings.takeError());
    llvm::consumeError(timings.takeError());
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
                         : userTimeout.value_or(defaultLaunchTimeout));
}

/// Leaves a process that has the untuned kernel's outputs for every workload.
Error ProcessRunner::sendJob() {
  checked.clear();
  if (!worker)
    WT_CHECK(startProcess());
  Message codes = {{}, {job.symbol}};
  llvm::append_range(codes.blobs, job.codes);
  WT_CHECK(
      call(Request::PrepareKernel, std::move(codes), startTimeout).takeError());
  for (const KernelWorkload &workload : job.workloads)
    WT_CHECK(
        inWorkload(workload, call(Request::AddWorkload, pack(workload),
                                  launchTimeout(workload) + firstLaunchTime)
                                 .takeError()));
  return Error::success();
}

Expected<Message> ProcessRunner::runKernel(Request request, size_t candidate,
                                           size_t workload, int launches) {
  return call(
      request,
      {llvm::json::Object{{"candidate", candidate}, {"workload", workload}},
       {}},
      launches * launchTimeout(job.workloads[workload]));
}

/// Keeps the tolerances in the job, so that a later process applies the same.
Expected<std::vector<std::string>> ProcessRunner::calibrate(size_t workload) {
  WT_TRY(Message reply,
         runKernel(Request::Calibrate, 0, workload, calibrationRuns));
  WT_TRY(Calibration calibration, unpackCalibration(reply));
  ArrayRef<double> tolerances = calibration.tolerances;
  for (KernelArgument &argument : job.workloads[workload].arguments)
    if (auto *buffer = std::get_if<BufferArgument>(&argument.value);
        buffer && !tolerances.empty())
      buffer->tolerance = tolerances.consume_front();
  return calibration.notes;
}

Expected<std::vector<std::string>>
ProcessRunner::prepareKernel(KernelJob next) {
  problem.reset();
  job = std::move(next);
  llvm::scope_exit forget([&] { job = {}; });
  if (info->target.isHost())
    return makeError("'{0}' needs an AMD GPU to run on, and the device is the "
                     "CPU; a dry run needs none",
                     job.symbol);
  WT_CHECK(sendJob());
  std::vector<std::string> notes;
  for (auto [index, workload] : llvm::enumerate(job.workloads)) {
    Expected<std::vector<std::string>> more = calibrate(index);
    if (!more)
      return inWorkload(workload, more.takeError());
    for (const std::string &note : *more)
      notes.push_back("workload '" + workload.name + "': " + note);
  }
  forget.release();
  return notes;
}

static Expected<double> microsecondsOf(const Message &reply) {
  if (std::optional<double> time = reply.fields.getNumber("microseconds"))
    return *time;
  return makeError("wavetune-runner gave no time");
}

Expected<double> ProcessRunner::checkAndTime(size_t candidate,
                                             size_t workload) {
  // The check is also the warm-up.
  if (checked.emplace(candidate, workload).second)
    WT_CHECK(runKernel(Request::CheckKernel, candidate, workload).takeError());
  WT_TRY(Message reply, runKernel(Request::TimeKernel, candidate, workload));
  return microsecondsOf(reply);
}

Expected<Sample> ProcessRunner::sample(size_t candidate, size_t workload) {
  if (candidate >= job.codes.size() || workload >= job.workloads.size())
    return makeError("candidate {0} has not been prepared for workload {1}",
                     candidate, workload);
  if (!worker)
    WT_CHECK(sendJob());
  Expected<double> microseconds = checkAndTime(candidate, workload);
  if (!microseconds)
    return Sample{0, llvm::toString(microseconds.takeError())};
  return Sample{*microseconds, ""};
}

Expected<double> ProcessRunner::timeProbe(const Probe &probe, StringRef code) {
  problem.reset();
  job = {};
  if (!worker)
    WT_CHECK(startProcess());
  Message request = pack(probe);
  request.blobs.push_back(code.str());
  WT_TRY(Message reply,
         call(Request::TimeProbe, std::move(request),
              firstLaunchTime + userTimeout.value_or(defaultLaunchTimeout)));
  return microsecondsOf(reply);
}

Expected<std::unique_ptr<Runner>> Runner::start(StringRef executable,
                                                StringRef device) {
  WT_TRY(std::optional<Seconds> timeout, timeoutFromEnvironment());
  auto runner = std::make_unique<ProcessRunner>(executable, device, timeout);
  WT_CHECK(runner->startProcess());
  return runner;
}
