// `wavetune tune`.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Commands.h"
#include "Inputs.h"
#include "RunnerFlags.h"
#include "TuningFile.h"

#include "wavetune/Database/Clock.h"
#include "wavetune/Tuner/GemmTunable.h"
#include "wavetune/Tuner/Loop.h"
#include "wavetune/Tuner/Progress.h"

#include "llvm/Support/Process.h"

using namespace wavetune;

namespace {
/// What the problems of one run share.
struct TuneRun {
  /// Adds the winner to `row`, and returns a line about it.
  Expected<std::string> tuneOne(const GemmProblem &problem, Row &row);
  Expected<Tuned> search(GemmTunable &tunable);

  Testbed &testbed;
  TrialLog &log;
  uint64_t seed;
  LoopOptions options;
  CompilePool pool = makeCompilePool();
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

Expected<Tuned> TuneRun::search(GemmTunable &tunable) {
  // A finished problem does not pay for reading hints.
  if (std::optional<Tuned> tuned = alreadyTuned(tunable, options))
    return *tuned;
  WT_TRY(auto strategy, tunable.createStrategy(options, seed));
  return tune(tunable, *strategy, pool, options);
}

Expected<std::string> TuneRun::tuneOne(const GemmProblem &problem, Row &row) {
  WT_TRY(GemmTunable tunable,
         GemmTunable::create(problem, testbed.target, *testbed.runner, log));
  WT_TRY(Tuned tuned, search(tunable));
  addTiming(row, problem, tuned.timing);
  row["params"] = toString(tunable.params(tuned.point));
  row["trials"] = tuned.trials;
  row["failed"] = tuned.failures;
  row["stored"] = tuned.reused;
  row["identical"] = tuned.identical;
  row["candidates"] = tunable.spaceSize();
  row["timed_out"] = tuned.timedOut;
  return llvm::formatv("{0}: {1:F4} TFLOP/s ({2})", problem.key(),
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

static Expected<std::optional<TimeLimit>> readTimeLimit(const Arguments &args) {
  if (!args.has(OPT_time_limit))
    return std::nullopt;
  return asUsageError(
      TimeLimit::parse(args.value(OPT_time_limit), TimeLimit::Clock::now()));
}

Error wavetune::runTune(const Arguments &args) {
  WT_CHECK(checkRunnerFlags(args));
  WT_CHECK(checkOneStandardOutput(args));
  std::string space = args.value(OPT_tuning_space, "quick").lower();
  WT_TRY(SpaceSize size, asUsageError(parseSpaceSize(space)));
  WT_TRY(std::optional<int64_t> budget, args.positive(OPT_budget));
  WT_TRY(uint64_t seed, readSeed(args));
  WT_TRY(std::optional<TimeLimit> limit, readTimeLimit(args));
  WT_TRY(std::vector<GemmProblem> problems, readProblems(args));
  WT_CHECK(checkOutputFile(args));
  WT_TRY(Testbed testbed, Testbed::open(args));
  WT_TRY(TrialLog log, TrialLog::open(readDatabasePath(args)));
  std::optional<TuningFileWriter> file;
  if (args.has(OPT_output)) {
    WT_TRY(file, TuningFileWriter::open(args));
  }

  testbed.announce();
  Progress progress(args.has(OPT_quiet) ? llvm::nulls() : llvm::errs(),
                    terminalColumns(), problems.size());
  TuneRun run{
      testbed,
      log,
      seed,
      {.budget = budget ? size_t(*budget) : trialBudget(size, testbed.target),
       .retune = args.has(OPT_retune),
       .onProgress = std::bind_front(&Progress::update, &progress)}};
  std::vector<Row> rows;
  Failures failures;
  for (const GemmProblem &problem : problems) {
    if (limit)
      run.options.deadline = limit->nextDeadline(problems.size() - rows.size(),
                                                 TimeLimit::Clock::now());
    Row &row = rows.emplace_back(testbed.makeRow(problem));
    int64_t start = microsecondsSince1970();
    Expected<std::string> summary = run.tuneOne(problem, row);
    progress.finishItem(summary ? *summary : "");
    if (summary && file)
      WT_CHECK(appendWinner(*file, testbed, problem, row, space, start));
    if (summary)
      continue;
    if (log.isBroken())
      return summary.takeError();
    row["reason"] = textField(failures.add(problem.key(), summary.takeError()));
    if (args.has(OPT_abort_on_error))
      break;
  }
  if (args.value(OPT_output) != "-")
    testbed.print(
        args, {"problem", "tflops", "us", "spread", "trials", "params"}, rows);
  return failures.summarize(problems.size());
}
