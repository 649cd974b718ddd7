// `wavetune replay`.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Commands.h"
#include "Inputs.h"
#include "Output.h"

#include "wavetune/Driver/ReplayTable.h"
#include "wavetune/Search/Replay.h"
#include "wavetune/Support/Input.h"
#include "wavetune/Support/Lines.h"

using namespace wavetune;

static Error applySetting(StringRef assignment, GuidedSettings &settings) {
  auto [name, text] = assignment.split('=');
  llvm::StringMap<double *> known{
#define SETTING(name, value) {#name, &settings.name},
#include "wavetune/Search/Settings.def"
  };
  double *setting = known.lookup(name);
  if (!setting) {
    auto names = llvm::to_vector(known.keys());
    llvm::sort(names);
    return unknownName("setting", name, names);
  }
  *setting = parseNumber(text).value_or(0);
  if (*setting < 1e-6 || *setting > 1e6)
    return makeError("{0} takes a number from 1e-6 to 1e6, not {1}", name,
                     quote(text));
  return Error::success();
}

static Expected<GuidedOptions> readOptions(const Arguments &args) {
  GuidedOptions options;
  WT_CHECK(args.required(OPT_budget).takeError());
  WT_TRY(std::optional<int64_t> budget, args.positive(OPT_budget));
  options.budget = budget.value_or(0);
  WT_TRY(options.seed, readSeed(args));
  for (const std::string &assignment : args.values(OPT_setting))
    WT_CHECK(asUsageError(applySetting(assignment, options.settings)));
  return options;
}

static std::string describePoint(const SpaceCsv &space, size_t point) {
  SmallVector<std::string> parts;
  for (const SpaceColumn &column : space.parameters)
    parts.push_back(column.name + "=" + column.texts[column.cells[point]]);
  return llvm::join(parts, ",");
}

static Row makeRow(const SpaceCsv &space, const ReplayResult &result,
                   double optimum) {
  auto failed = llvm::count_if(
      result.tried, [&](size_t point) { return !space.timesMs[point]; });
  Row row{{"optimum_ms", optimum},
          {"trials", result.tried.size()},
          {"failed", failed},
          {"quality", 0}};
  if (result.best) {
    double best = timeOrFailed(space.timesMs[*result.best]);
    row["best_ms"] = best;
    row["quality"] = optimum / best;
    row["best"] = textField(describePoint(space, *result.best));
  }
  return row;
}

Error wavetune::runReplay(const Arguments &args) {
  WT_TRY(GuidedOptions options, readOptions(args));
  WT_TRY(std::optional<int64_t> repeats, args.positive(OPT_repeats));
  WT_TRY(std::optional<int64_t> batch, args.positive(OPT_batch));
  WT_TRY(SpaceCsv space, readSpaceCsv(args.operands().front()));
  for (const std::string &name : dropRemarks(space))
    reportWarning("the column " + quote(name) +
                  " is taken as remarks, and left out: it "
                  "holds words, and the other columns tell all points apart");
  WT_TRY(PriorTrials table, tabulate(space, space));
  for (const std::string &path : args.values(OPT_prior)) {
    WT_TRY(SpaceCsv file, readSpaceCsv(path));
    Expected<PriorTrials> prior = tabulate(file, space);
    if (!prior)
      return withContext(displayName(path), prior.takeError());
    options.priors.push_back(std::move(*prior));
  }
  if (options.priors.size() > maxPriors)
    return usageError("--prior may be given at most {0} times", maxPriors);

  double optimum = failedTime;
  for (std::optional<double> time : space.timesMs)
    optimum = std::min(optimum, timeOrFailed(time));
  std::vector<Row> rows;
  for (int64_t i = 0; i < repeats.value_or(1); ++i, ++options.seed) {
    ReplayResult result = replay(table, options, batch.value_or(1));
    Row &row = rows.emplace_back(makeRow(space, result, optimum));
    row["seed"] = options.seed;
    if (args.has(OPT_time_choices))
      row["slowest_choice_ms"] = result.slowestChoiceMs;
  }
  printRows(args,
            {"seed", "trials", "failed", "best_ms", "optimum_ms", "quality",
             "slowest_choice_ms", "best"},
            rows);
  return Error::success();
}
