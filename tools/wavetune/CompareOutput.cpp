// The rows, the CSV file and the summary of `compare`.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "CompareOutput.h"

#include "Inputs.h"
#include "Output.h"
#include "wavetune/Formats/Csv.h"

#include "llvm/ADT/StringExtras.h"

using namespace wavetune;

static const StringRef allFields[] = {
    "problem",         "speedup",         "verdict",         "like_for_like",
    "unlike",          "noise",           "tflops",          "us",
    "spread",          "device",          "origin",          "caches",
    "baseline_tflops", "baseline_us",     "baseline_spread", "baseline_device",
    "baseline_origin", "baseline_caches", "baseline_source", "tune"};

static const StringRef tableFields[] = {
    "problem", "tflops", "baseline_tflops", "speedup",         "verdict",
    "device",  "origin", "baseline_device", "baseline_origin", "unlike"};

static std::string tuneCommand(const Arguments &args,
                               const GemmProblem &problem) {
  std::string text = "wavetune tune";
  llvm::raw_string_ostream os(text);
  if (args.has(OPT_db)) {
    StringRef path = args.value(OPT_db);
    // JSON Lines and TSV files cannot be tuned into.
    if (!path.ends_with(".jsonl") && !path.ends_with(".tsv"))
      os << " --db '" << llvm::join(llvm::split(path, '\''), "'\\''") << "'";
  }
  if (StringRef target = args.value(OPT_target);
      target.starts_with_insensitive("host"))
    os << " --device host --target " << target;
  os << " --config '" << problem.key() << "'";
  return text;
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

static Row rowOf(const Arguments &args, const Comparison &comparison) {
  Row row{{"problem", comparison.problem.key()},
          {"verdict", verdictOf(comparison)},
          {"like_for_like", comparison.isLikeForLike()}};
  if (comparison.ours)
    addFigure(row, "", *comparison.ours);
  else
    row["tune"] = textField(tuneCommand(args, comparison.problem));
  if (comparison.theirs)
    addFigure(row, "baseline_", *comparison.theirs);
  if (std::optional<double> speedup = comparison.speedup()) {
    row["speedup"] = *speedup;
    row["noise"] = comparison.noise();
  }
  if (!comparison.unlike.empty())
    row["unlike"] = textField(llvm::join(comparison.unlike, "; "));
  return row;
}

static std::string makeCsv(ArrayRef<Row> rows) {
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
  for (const Comparison &row : rows) {
    if (!row.ours || !row.theirs || !row.isLikeForLike())
      continue;
    ++count;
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

static void printSummary(llvm::raw_ostream &os, const Arguments &args,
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
      os << "  " << tuneCommand(args, row.problem) << '\n';
}

Error wavetune::showComparisons(const Arguments &args,
                                ArrayRef<Comparison> rows) {
  std::vector<Row> printed;
  for (const Comparison &row : rows)
    printed.push_back(rowOf(args, row));
  bool csvOnly = args.value(OPT_output) == "-";
  if (!csvOnly)
    printRows(args, tableFields, printed);
  // The summary must not spoil output that a program reads.
  if (csvOnly || args.has(OPT_json))
    printSummary(llvm::errs(), args, rows);
  else
    printSummary(llvm::outs() << '\n', args, rows);
  llvm::outs().flush();
  if (args.has(OPT_output))
    return writeFile(args.value(OPT_output), makeCsv(printed));
  return Error::success();
}
