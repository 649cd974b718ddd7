// `wavetune tune`.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Commands.h"
#include "Inputs.h"
#include "RunnerFlags.h"

#include "Output.h"
#include "wavetune/Driver/TuneRun.h"
#include "wavetune/Driver/TuneSummary.h"
#include "wavetune/Ops/Gemm/Space.h"
#include "wavetune/Tuner/Loop.h"

using namespace wavetune;

static Expected<TuneSettings> readSettings(const Arguments &args) {
  TuneSettings settings{.database = readDatabasePath(args),
                        .space = args.value(OPT_tuning_space, "quick").lower(),
                        .retune = args.has(OPT_retune),
                        .abortOnError = args.has(OPT_abort_on_error),
                        .quiet = args.has(OPT_quiet)};
  WT_CHECK(
      asUsageError(trialBudget(settings.space, /*onHost=*/false).takeError()));
  WT_TRY(settings.budget, args.positive(OPT_budget));
  WT_TRY(settings.seed, readSeed(args));
  WT_TRY(settings.limit, readTimeLimit(args));
  return settings;
}

/// `--dry-run`: the untuned choice, and then the rest by their estimates.
static Error listCandidates(const Arguments &args) {
  for (OptionId option : {OPT_output, OPT_device, OPT_retune, OPT_time_limit})
    if (args.has(option))
      return usageError("--dry-run times and stores nothing; give it only "
                        "problems, a target and perhaps a budget");
  WT_TRY(std::optional<int64_t> budget, args.positive(OPT_budget));
  WT_TRY(ProblemList list, readProblems(args));
  WT_TRY(Target target, readTarget(args));
  list.fitTo(target);
  list.addPackedForms(target);
  Failures failures;
  RowStream rows(args, {"problem", "estimate_us", "params", "reason"});
  for (const GemmProblem &problem : list.problems) {
    Row row{{"problem", problem.key()}, {"target", target.str()}};
    auto rank = [&]() -> Expected<std::vector<Estimated>> {
      WT_CHECK(list.checkEncoding(problem, target));
      return rankSpace(problem, target);
    };
    Expected<std::vector<Estimated>> ranked = rank();
    if (!ranked) {
      row["reason"] =
          textField(failures.add(problem.key(), ranked.takeError()));
      rows.add(std::move(row));
      continue;
    }
    for (const auto &[params, seconds] :
         ArrayRef(*ranked).take_front(budget.value_or(INT64_MAX))) {
      row["params"] = toString(params);
      row["estimate_us"] = seconds * 1e6;
      rows.add(row);
    }
  }
  rows.finish();
  return failures.summarize(list.problems.size());
}

Error wavetune::runTune(const Arguments &args) {
  if (args.has(OPT_dry_run))
    return listCandidates(args);
  if (args.has(OPT_num_cu) || args.has(OPT_num_xcd))
    return usageError(
        "the device says how many CUs and XCDs it has; --num-cu and "
        "--num-xcd are for --dry-run");
  WT_CHECK(checkRunnerFlags(args));
  WT_CHECK(checkOneStandardOutput(args));
  WT_TRY(TuneSettings settings, readSettings(args));
  WT_TRY(ProblemList list, readProblems(args));
  WT_CHECK(checkOutputFile(args, OutputKind::TuningFile));
  WT_TRY(DeviceChoice choice, readDeviceChoice(args));
  settings.showsKeys = showsEverything(args);
  settings.namesDevices = choice.wantsAllGpus();
  WT_TRY(Fleet fleet, Fleet::open(choice));
  list.fitTo(fleet.targets.front());
  list.addPackedForms(fleet.targets.front());
  // An empty shard leaves a file too, so that a merge can name every shard's.
  if (list.problems.empty())
    WT_CHECK(Database::openForWriting(readDatabasePath(args)).takeError());
  WT_TRY(TrialLog log, TrialLog::open(readDatabasePath(args)));
  std::optional<TuningFileWriter> file;
  if (args.has(OPT_output)) {
    WT_TRY(file, TuningFileWriter::open(args.value(OPT_output)));
    // A database that does not exist yet is only recognised once the file does.
    WT_CHECK(checkOutputFile(args, OutputKind::TuningFile));
  }

  fleet.announce();
  SmallVector<StringRef> columns = {"problem", "tflops", "us",    "spread",
                                    "noisy",   "trials", "params"};
  if (fleet.targets.size() > 1)
    columns.insert(columns.begin(), "target");
  if (settings.namesDevices)
    columns.insert(columns.begin(), "device");
  auto show = [&](ArrayRef<Row> rows) -> Error {
    if (args.value(OPT_output) != "-")
      printTimedRows(args, fleet.testbeds.front().target, columns, rows);
    if (settings.quiet || rows.empty())
      return Error::success();
    // A database that cannot be read has failed the problems already.
    llvm::errs() << llvm::expectedToOptional(
                        summarizeTuning(settings.database, list, fleet.targets,
                                        rows))
                        .value_or("");
    for (const std::string &line : list.summaries)
      llvm::errs() << line << '\n';
    return Error::success();
  };
  return tuneAll(settings, list, fleet, log, file ? &*file : nullptr, show);
}
