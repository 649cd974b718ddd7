// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "wavetune/Driver/TuneRun.h"

#include "wavetune/Driver/CompileWorker.h"
#include "wavetune/Driver/ProblemInput.h"
#include "wavetune/Ops/Gemm/Space.h"
#include "wavetune/Ops/Probe/Peaks.h"
#include "wavetune/Report/ShortNames.h"
#include "wavetune/Runtime/DeviceBroken.h"
#include "wavetune/Support/Files.h"
#include "wavetune/Tuner/ProblemQueue.h"
#include "wavetune/Tuner/ProblemTunable.h"
#include "wavetune/Tuner/Progress.h"

#include "llvm/Support/Process.h"
#include <numeric>

using namespace wavetune;

using Job = ProblemQueue::Job;

namespace {

/// What the problems and the devices of one run share.
class TuneRun {
public:
  TuneRun(const TuneSettings &settings, const ProblemList &list, Fleet &fleet,
          TrialLog &log, TuningFileWriter *file);

  Error run(ShowRows show);

private:
  Error work(const Job &job);
  /// Adds the winner to `row`, and returns a line about it.
  Expected<std::string> tuneOne(const Job &job, Row &row);
  Expected<Tuned> search(ProblemTunable &tunable, const LoopOptions &options);
  LoopOptions optionsFor(const Job &job);
  double partsFor(const Job &job);
  bool passOn(const Job &job);
  void setAside(const Job &job, StringRef reason);
  Error noteStranded(size_t group);

  const TuneSettings &settings;
  const ProblemList &list;
  ArrayRef<GemmProblem> problems;
  Fleet &fleet;
  TrialLog &log;
  CompilePool pool;
  Progress progress;
  ProblemQueue queue;
  RetuneJournal retune;

  /// Guards the members below.
  std::mutex mutex;
  TuningFileWriter *file;
  /// By target, then by problem.
  std::map<std::pair<size_t, size_t>, Row> rows;
  Failures failures;
  /// By target, the weight of each problem that has not begun.
  std::map<size_t, std::map<size_t, double>> weights;
  /// The devices that have been named for passing a problem on.
  std::set<size_t> warnedOf;
};
} // namespace

/// The width of standard error, or 0 if no bar can be drawn on it.
static unsigned terminalColumns() {
  using llvm::sys::Process;
  if (!Process::StandardErrIsDisplayed() || Process::GetEnv("TERM") == "dumb")
    return 0;
  unsigned columns = Process::StandardErrColumns();
  return columns ? columns : 80;
}

static std::string describeTrials(const Tuned &tuned) {
  std::string text = llvm::formatv("{0} tried", tuned.trials);
  if (tuned.failures)
    text += llvm::formatv(", {0} failed", tuned.failures);
  if (tuned.identical)
    text += llvm::formatv(", {0} identical to those", tuned.identical);
  if (tuned.reused)
    text += llvm::formatv(", {0} already stored", tuned.reused);
  if (tuned.timedOut)
    text += ", out of time";
  return text;
}

/// Devices that share a list begin with its largest problems, so that none is
/// left to finish a long one alone.
static std::vector<ProblemQueue::Group>
groupsOf(const Fleet &fleet, ArrayRef<GemmProblem> problems) {
  std::vector<ProblemQueue::Group> groups;
  for (const Target &target : fleet.targets) {
    std::vector<size_t> devices = fleet.devicesOf(target);
    std::vector<size_t> order = largestFirst(problems);
    if (devices.size() < 2)
      std::iota(order.begin(), order.end(), 0);
    groups.push_back({devices, {order.begin(), order.end()}});
  }
  return groups;
}

/// Each list and set of targets has its own, beside the database.
static std::string retunePath(const std::string &database, const Fleet &fleet,
                              ArrayRef<GemmProblem> problems) {
  std::string run;
  for (const Target &target : fleet.targets)
    run += target.describe();
  for (const GemmProblem &problem : problems)
    run += problem.key();
  return database + ".retune-" + digestOf(run);
}

TuneRun::TuneRun(const TuneSettings &settings, const ProblemList &list,
                 Fleet &fleet, TrialLog &log, TuningFileWriter *file)
    : settings(settings), list(list), problems(list.problems), fleet(fleet),
      log(log), pool(makeCompilePool(fleet.testbeds.size())),
      progress(settings.quiet ? llvm::nulls() : llvm::errs(), terminalColumns(),
               problems.size() * fleet.targets.size()),
      queue(groupsOf(fleet, problems)),
      retune(retunePath(settings.database, fleet, problems)), file(file) {}

/// The time that is left, over the job's share of it. Where calls are counted,
/// a problem weighs what its calls take by the cost model.
double TuneRun::partsFor(const Job &job) {
  if (!list.hasCalls)
    return double(job.turns);
  const Target &target = fleet.targets[job.group];
  std::scoped_lock lock(mutex);
  auto [entry, isNew] = weights.try_emplace(job.group);
  std::map<size_t, double> &waiting = entry->second;
  for (size_t i = 0; isNew && i < problems.size(); ++i)
    if (auto params =
            llvm::expectedToOptional(heuristicParams(problems[i], target)))
      waiting[i] = list.callsOf(problems[i]) *
                   estimateSeconds(problems[i], *params, target);
  double all = llvm::sum_of(llvm::make_second_range(waiting));
  auto own = waiting.extract(job.problem);
  if (!own)
    return double(job.turns);
  return std::max(1.0,
                  all / own.mapped() / double(fleet.devicesOf(target).size()));
}

LoopOptions TuneRun::optionsFor(const Job &job) {
  size_t budget = settings.budget
                      ? size_t(*settings.budget)
                      : cantFail(trialBudget(
                            settings.space, fleet.targets[job.group].isHost()));
  // Buckets learn from their neighbours, so all of a range share this many
  // budgets.
  constexpr size_t budgetsOfRange = 5;
  if (budget < SIZE_MAX / budgetsOfRange)
    budget = std::clamp<size_t>(budgetsOfRange * budget /
                                    list.bucketsBeside(problems[job.problem]),
                                1, budget);
  LoopOptions options{.budget = budget,
                      .onProgress = [this, job](size_t done, size_t total) {
                        progress.update(done, total, job.device);
                      }};
  if (settings.limit)
    options.deadline =
        settings.limit->nextDeadline(partsFor(job), TimeLimit::Clock::now());
  return options;
}

Expected<Tuned> TuneRun::search(ProblemTunable &tunable,
                                const LoopOptions &options) {
  // A finished problem does not pay for reading hints.
  if (std::optional<Tuned> tuned = alreadyTuned(tunable, options))
    return *tuned;
  WT_TRY(auto strategy, tunable.createStrategy(options, settings.seed));
  return tune(tunable, *strategy, options);
}

Expected<std::string> TuneRun::tuneOne(const Job &job, Row &row) {
  const GemmProblem &problem = problems[job.problem];
  Testbed &testbed = fleet.testbeds[job.device];
  WT_CHECK(list.checkEncoding(problem, testbed.target));
  LoopOptions options = optionsFor(job);
  WT_TRY(ProblemTunable tunable,
         ProblemTunable::create(problem, testbed.target, *testbed.runner, pool,
                                log, settings.retune ? &retune : nullptr));
  WT_TRY(Tuned tuned, search(tunable, options));
  addTiming(row, problem, tuned.timing);
  row["params"] = toString(tunable.params(tuned.point));
  row["trials"] = tuned.trials;
  row["failed"] = tuned.failures;
  row["stored"] = tuned.reused;
  row["identical"] = tuned.identical;
  row["candidates"] = tunable.spaceSize();
  row["timed_out"] = tuned.timedOut;
  if (tuned.noisy) {
    row["noisy"] = true;
    progress.interrupt([&] {
      reportWarning(llvm::formatv(
          "{0} is not tuned: its times stay too noisy to choose by (a spread "
          "of {1:F2}), so no winner is stored; run the same command on an idle "
          "machine",
          problem.key(), tuned.timing.spread));
    });
  }
  return llvm::formatv("{0}: {1:F4} TFLOP/s ({2})",
                       settings.showsKeys ? problem.key() : shortName(problem),
                       teraflops(problem, tuned.timing), describeTrials(tuned));
}

/// Appends the winner that `row` holds, whose search began at `start`.
static Error appendWinner(TuningFileWriter &file, const Testbed &testbed,
                          const GemmProblem &problem, const Row &row,
                          StringRef space, int64_t start) {
  StringRef params = row.getString("params").value_or("");
  params.consume_front(ownParamsPrefix);
  std::string maker = "wavetune on " + testbed.runner->device().runtime;
  int64_t now = microsecondsSince1970();
  return file.append({.target = testbed.target,
                      .problem = problem,
                      .params = params,
                      .isOwn = true,
                      .tflops = row.getNumber("tflops"),
                      .tuningSpace = space,
                      .commitId = maker,
                      .created = now,
                      .durationSeconds = double(now - start) * 1e-6});
}

/// Gives a problem that has failed to another GPU, if this one cannot even hold
/// it. Else a GPU whose memory another job has would soon fail the whole list.
bool TuneRun::passOn(const Job &job) {
  const GemmProblem &problem = problems[job.problem];
  Testbed &testbed = fleet.testbeds[job.device];
  if (fleet.devicesOf(testbed.target).size() < 2 || settings.abortOnError ||
      llvm::errorToBool(checkSupported(problem, testbed.target)))
    return false;
  std::string reason = toString(testbed.runner->prepare(problem));
  if (reason.empty() || !queue.passOn(job))
    return false;
  std::scoped_lock lock(mutex);
  progress.dropItem(job.device);
  if (warnedOf.insert(job.device).second)
    progress.interrupt([&] {
      reportWarning(testbed.name + " leaves '" + problem.key() +
                    "', and any other problem that it cannot hold, to other "
                    "GPUs: " +
                    reason);
    });
  return true;
}

Error TuneRun::work(const Job &job) {
  const GemmProblem &problem = problems[job.problem];
  const Testbed &testbed = fleet.testbeds[job.device];
  Row row = testbed.makeRow(problem);
  int64_t start = microsecondsSince1970();
  Expected<std::string> summary = tuneOne(job, row);
  if (summary.errorIsA<DeviceBroken>() || summary.errorIsA<DatabaseError>() ||
      summary.errorIsA<CannotCompile>())
    return summary.takeError();
  if (!summary && passOn(job)) {
    llvm::consumeError(summary.takeError());
    return Error::success();
  }

  std::string device = settings.namesDevices ? testbed.name + ": " : "";
  std::scoped_lock lock(mutex);
  progress.finishItem(summary ? device + *summary : "", job.device);
  if (!summary) {
    progress.interrupt([&] {
      row["reason"] =
          textField(failures.add(device + problem.key(), summary.takeError()));
    });
    if (settings.abortOnError || log.isBroken())
      queue.stop();
  } else if (file && !row.get("noisy")) {
    WT_CHECK(appendWinner(*file, testbed, problem, row, settings.space, start));
  }
  rows[{job.group, job.problem}] = std::move(row);
  return Error::success();
}

void TuneRun::setAside(const Job &job, StringRef reason) {
  progress.dropItem(job.device);
  progress.interrupt([&] {
    reportWarning(fleet.testbeds[job.device].name + " is set aside: " + reason);
  });
}

/// Gives a row to each problem for which no device was left, and then fails.
Error TuneRun::noteStranded(size_t group) {
  std::vector<size_t> stranded = queue.stranded(group);
  if (stranded.empty())
    return Error::success();
  const Target &target = fleet.targets[group];
  std::string reason = "no working device is left for " + target.describe();
  for (size_t problem : stranded)
    rows[{group, problem}] = Row{{"problem", problems[problem].key()},
                                 {"target", target.str()},
                                 {"reason", reason}};
  return makeError("{0}, with {1} of {2} problems still to tune; once one "
                   "works again, the same command resumes",
                   reason, stranded.size(), problems.size());
}

Error TuneRun::run(ShowRows show) {
  for (Testbed &testbed : fleet.testbeds)
    useProbeAsReference(*testbed.runner);
  WT_TRY(bool resumes, retune.resume());
  if (resumes && settings.retune)
    llvm::errs() << "resuming an unfinished --retune; to start afresh, remove "
                 << retune.path << '\n';
  Error error = queue.run(std::bind_front(&TuneRun::work, this),
                          std::bind_front(&TuneRun::setAside, this));
  progress.interrupt([] {});
  if (error)
    return error;
  for (size_t group = 0; group < fleet.targets.size(); ++group)
    error = joinErrors(std::move(error), noteStranded(group));
  if (!error && !log.isBroken())
    retune.discard();
  error = joinErrors(std::move(error), show(llvm::to_vector_of<Row, 0>(
                                           llvm::make_second_range(rows))));
  return joinErrors(std::move(error),
                    failures.summarize(problems.size() * fleet.targets.size()));
}

Error wavetune::tuneAll(const TuneSettings &settings, const ProblemList &list,
                        Fleet &fleet, TrialLog &log, TuningFileWriter *file,
                        ShowRows show) {
  return TuneRun(settings, list, fleet, log, file).run(show);
}
