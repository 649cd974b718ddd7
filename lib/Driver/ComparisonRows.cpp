// The rows, the CSV file and the summary of `compare`.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "wavetune/Driver/Compare.h"

#include "wavetune/Support/Csv.h"

#include "llvm/ADT/StringExtras.h"

using namespace wavetune;

static const StringRef allFields[] = {
    "problem",         "speedup",         "verdict",         "like_for_like",
    "unlike",          "noise",           "tflops",          "us",
    "spread",          "device",          "origin",          "caches",
    "baseline_tflops", "baseline_us",     "baseline_spread", "baseline_device",
    "baseline_origin", "baseline_caches", "baseline_source", "tune"};

static std::string tuneCommand(StringRef tune, const GemmProblem &problem) {
  return (tune + " --config '" + problem.key() + "'").str();
}

static void addFigure(Row &row, const std::string &prefix,
                      const Figure &figure) {
  row[prefix + "tflops"] = figure.tflops();
  row[prefix + "us"] = figure.microseconds;
  row[prefix + "device"] = figure.describeDevice();
  row[prefix + "origin"] = figure.describeOrigin();
  row[prefix + "caches"] = toString(figure.caches);
  if (figure.spread)
    row[prefix + "spread"] = *figure.spread;
  if (!figure.source.empty())
    row[prefix + "source"] = textField(figure.source);
}

static StringRef verdictOf(const Comparison &row) {
  if (!row.ours)
    return "not tuned";
  if (!row.theirs)
    return "no baseline";
  if (!row.isLikeForLike())
    return "unlike";
  if (row.isSlower())
    return "slower";
  return row.isFaster() ? "faster" : "within noise";
}

Row wavetune::comparisonRow(StringRef tune, const Comparison &comparison) {
  Row row{{"problem", comparison.problem.key()},
          {"verdict", verdictOf(comparison)},
          {"like_for_like", comparison.isLikeForLike()}};
  if (comparison.ours)
    addFigure(row, "", *comparison.ours);
  else
    row["tune"] = textField(tuneCommand(tune, comparison.problem));
  if (comparison.theirs)
    addFigure(row, "baseline_", *comparison.theirs);
  if (std::optional<double> speedup = comparison.speedup()) {
    row["speedup"] = *speedup;
    row["noise"] = comparison.noise();
  }
  if (comparison.calls)
    row["calls"] = *comparison.calls;
  if (!comparison.unlike.empty())
    row["unlike"] = textField(llvm::join(comparison.unlike, "; "));
  return row;
}

std::string wavetune::makeComparisonCsv(ArrayRef<Row> rows) {
  std::string text = llvm::join(ArrayRef(allFields), ",") + "\n";
  llvm::raw_string_ostream os(text);
  for (const Row &row : rows) {
    auto writeCell = [&](StringRef field) {
      const llvm::json::Value *value = row.get(field);
      writeCsvCell(os, value ? *value : nullptr);
    };
    llvm::interleave(allFields, os, writeCell, ",");
    os << '\n';
  }
  return text;
}

static void printLikeRows(llvm::raw_ostream &os, ArrayRef<Comparison> rows) {
  std::optional<double> mean = meanSpeedup(rows);
  if (!mean) {
    os << "No row is like for like.\n";
    return;
  }
  std::vector<const Comparison *> slower;
  size_t count = 0, faster = 0, unsure = 0;
  double ourTime = 0, theirTime = 0;
  for (const Comparison &row : rows) {
    if (!row.ours || !row.theirs || !row.isLikeForLike())
      continue;
    ++count;
    ourTime += row.calls.value_or(0) * row.ours->microseconds;
    theirTime += row.calls.value_or(0) * row.theirs->microseconds;
    faster += row.isFaster();
    unsure += row.ours->caches == Caches::Unknown ||
              row.theirs->caches == Caches::Unknown;
    if (row.isSlower())
      slower.push_back(&row);
  }
  os << llvm::formatv("Like for like: {0}, with a geometric mean speed-up of "
                      "{1:f3}; {2} faster, {3} within noise, {4} slower.\n",
                      count, *mean, faster, count - faster - slower.size(),
                      slower.size());
  if (ourTime > 0)
    os << llvm::formatv("Weighed by their calls, the speed-up is {0:f3}.\n",
                        theirTime / ourTime);
  llvm::sort(slower, [](const Comparison *a, const Comparison *b) {
    return std::pair(a->speedup(), a) < std::pair(b->speedup(), b);
  });
  for (const Comparison *row : slower)
    os << llvm::formatv("  slower, at {0:f3}: {1}\n",
                        row->speedup().value_or(0), row->problem.key());
  if (unsure)
    os << "In " << unsure
       << " of them, a side does not say whether its caches were warm.\n";
}

void wavetune::printComparisonSummary(llvm::raw_ostream &os, StringRef tune,
                                      ArrayRef<Comparison> rows) {
  auto count = [&](StringRef verdict) {
    return llvm::count_if(
        rows, [&](const Comparison &row) { return verdictOf(row) == verdict; });
  };
  printLikeRows(os, rows);
  if (std::optional<double> mean = meanSpeedup(rows, /*likeForLike=*/false))
    os << llvm::formatv("Unlike, and kept apart: {0}, with a geometric mean "
                        "ratio of {1:f3}.\n",
                        count("unlike"), *mean);
  if (llvm::any_of(rows, [](const Comparison &row) {
        return row.theirs && !row.theirs->target;
      }))
    os << "The baseline names no device; state it with --baseline-target.\n";
  if (llvm::any_of(rows, [](const Comparison &row) {
        return (row.ours && row.ours->standIn) ||
               (row.theirs && row.theirs->standIn);
      }))
    os << "A stand-in's times are scripted, not measured.\n";
  if (auto missing = count("no baseline"))
    os << "Not in the baseline: " << missing << ".\n";
  if (auto missing = count("not tuned"))
    os << "Not tuned: " << missing << ". To get a time:\n";
  for (const Comparison &row : rows)
    if (!row.ours)
      os << "  " << tuneCommand(tune, row.problem) << '\n';
}

Error wavetune::applyBaselineTarget(const Target &stated, Baseline &baseline) {
  for (Figure &figure : baseline.figures) {
    if (figure.target && relate(*figure.target, stated) > Relation::Compatible)
      return makeError("{0} says that it ran on {1}, which --baseline-target "
                       "contradicts",
                       figure.source, figure.describeDevice());
    if (!figure.target)
      figure.target = stated;
    else if (!figure.target->numCu() && stated.numCu()) {
      WT_TRY(figure.target,
             figure.target->withCounts(stated.numCu(), stated.numXcd()));
    }
  }
  return Error::success();
}

Error wavetune::checkRegressions(ArrayRef<Comparison> rows, double tolerance) {
  constexpr double tooNoisy = 0.25;
  size_t compared = 0, slower = 0;
  for (const Comparison &row : rows) {
    compared += row.isLikeForLike();
    slower += row.isLikeForLike() && row.isSlower(tolerance);
    if (row.isLikeForLike() && row.noise() > tooNoisy)
      reportWarning(llvm::formatv("{0}: noise of {1:P0} can hide a regression; "
                                  "tune with --retune on an idle machine",
                                  row.problem.key(), row.noise()));
  }
  if (compared == 0)
    return makeError("no row is like for like, so a regression cannot be ruled "
                     "out; time the same problems on the same device");
  if (compared < rows.size())
    reportWarning(llvm::formatv("{0} of {1} rows could not be checked for a "
                                "regression",
                                rows.size() - compared, rows.size()));
  if (slower == 0)
    return Error::success();
  return makeError("regression: {0} of {1} slower than the baseline by more "
                   "than noise and tolerance",
                   slower, compared);
}
