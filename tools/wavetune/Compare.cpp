// `wavetune compare`: our stored times against a library's or an earlier run's.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "wavetune/Driver/Compare.h"
#include "Commands.h"
#include "Inputs.h"

#include "Output.h"
#include "wavetune/Driver/TuneSummary.h"
#include "wavetune/Support/Input.h"

using namespace wavetune;

static Error checkUsage(const Arguments &args) {
  if (args.values(OPT_baseline).size() + args.has(OPT_run) != 1)
    return usageError("give one --baseline FILE, or --run to call "
                      "hipblaslt-bench");
  if (args.has(OPT_tolerance) && !args.has(OPT_fail_on_regression))
    return usageError("--tolerance needs --fail-on-regression");
  if (args.has(OPT_device) && !args.has(OPT_run))
    return usageError(
        "--device needs --run; choose stored times with --target");
  WT_CHECK(checkOneStandardOutput(args));
  WT_CHECK(checkNotOutput(args, args.value(OPT_baseline)));
  return checkOutputFile(args);
}

static Expected<double> readTolerance(const Arguments &args) {
  StringRef text = args.value(OPT_tolerance, "0");
  double percent = parseNumber(text.rtrim('%')).value_or(-1);
  if (percent < 0)
    return usageError("--tolerance takes a percentage such as 5, not '{0}'",
                      text);
  return percent / 100;
}

static const StringRef tableFields[] = {
    "problem",         "calls",           "tflops", "baseline_tflops",
    "speedup",         "verdict",         "device", "origin",
    "baseline_device", "baseline_origin", "unlike"};

static std::string tuneCommand(const Arguments &args) {
  std::string text = "wavetune tune";
  llvm::raw_string_ostream os(text);
  if (args.has(OPT_db)) {
    StringRef path = args.value(OPT_db);
    // JSON Lines and TSV files cannot be tuned into.
    if (!path.ends_with(".jsonl") && !path.ends_with(".tsv"))
      os << " --db " << shellWord(path);
  }
  if (StringRef target = args.value(OPT_target);
      target.starts_with_insensitive("host"))
    os << " --device host --target " << target;

  return text;
}

static Error showComparisons(const Arguments &args, ArrayRef<Comparison> rows) {
  std::vector<Row> printed;
  for (const Comparison &row : rows)
    printed.push_back(comparisonRow(tuneCommand(args), row));
  bool csvOnly = args.value(OPT_output) == "-";
  if (!csvOnly)
    printRows(args, tableFields, printed);
  // The summary must not spoil output that a program reads.
  if (csvOnly || args.has(OPT_json))
    printComparisonSummary(llvm::errs(), tuneCommand(args), rows);
  else
    printComparisonSummary(llvm::outs() << '\n', tuneCommand(args), rows);
  llvm::outs().flush();
  if (args.has(OPT_output))
    return writeFile(args.value(OPT_output), makeComparisonCsv(printed));
  return Error::success();
}

Error wavetune::runCompare(const Arguments &args) {
  WT_CHECK(checkUsage(args));
  WT_TRY(double tolerance, readTolerance(args));
  ComparisonScope scope;
  WT_TRY(scope.target, readTargetIfGiven(args));
  WT_TRY(ProblemList list, readProblemsIfGiven(args));
  scope.problems = list.problems;
  WT_TRY(Database database, Database::openForLookups(args.value(OPT_db)));
  Failures failures;
  WT_TRY(Baseline baseline, args.has(OPT_run)
                                ? measureBaseline(args.value(OPT_device, "hip"),
                                                  database, scope, failures)
                                : loadBaseline(args));
  if (args.has(OPT_baseline_target)) {
    WT_TRY(Target stated,
           asUsageError(Target::parse(args.value(OPT_baseline_target))));
    WT_CHECK(applyBaselineTarget(stated, baseline));
  }
  WT_TRY(std::vector<Comparison> rows, compare(database, baseline, scope));
  for (Comparison &row : rows)
    row.calls = list.statedCallsOf(row.problem);
  WT_CHECK(showComparisons(args, rows));
  WT_CHECK(failures.summarize(scope.problems.size()));
  if (args.has(OPT_fail_on_regression))
    return checkRegressions(rows, tolerance);
  return Error::success();
}
