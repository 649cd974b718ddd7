// `wavetune db lookup`.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Commands.h"
#include "Inputs.h"

#include "Output.h"

using namespace wavetune;

/// Says how a lookup matched, and fails on a miss under `--strict`.
static Error describeMatch(const Arguments &args, Match match,
                           const std::string &explanation, Row &row) {
  row["match"] = toString(match);
  if (!explanation.empty())
    row["explanation"] = textField(explanation);
  return reportMatch(match, explanation, args.has(OPT_strict));
}

template <typename Answer>
static Error describe(const Arguments &args, const Answer &found, Row &row,
                      EntryMarks &marks) {
  marks.mark(row, found.source);
  if (found.source)
    row["source"] = trialRow(*found.source);
  return describeMatch(args, found.match, found.explanation, row);
}

static Error lookUpOne(const Arguments &args, const Database &database,
                       Family family, const Target &target,
                       const GemmProblem &problem, Row &row,
                       EntryMarks &marks) {
  if (family == Family::Wavetune) {
    WT_TRY(Found found, lookup(database, target, problem));
    row["params"] = toString(found.params);
    return describe(args, found, row, marks);
  }
  WT_TRY(FoundForeign found, lookupForeign(database, family, target, problem));
  if (found.source)
    row["params"] = found.source->params;
  return describe(args, found, row, marks);
}

static Error lookUpKernel(const Arguments &args, ArrayRef<KernelEntry> entries,
                          const Target &target, StringRef symbol, Row &row) {
  WT_TRY(FoundKernel found, lookupKernel(entries, target, symbol));
  if (found.entry) {
    row["waves_per_eu"] = wavesPerEuText(*found.entry);
    if (found.entry->maxThreads)
      row["max_threads"] = *found.entry->maxThreads;
    if (!found.entry->parameters.empty())
      row["parameters"] = toJson(found.entry->parameters);
    row["entry"] = found.entry->kernel;
    row["source"] = kernelRow(*found.entry);
    if (isScripted(*found.entry)) {
      row["scripted"] = true;
      reportWarning(describeScripted(*found.entry));
    }
    if (std::string why = whyStale(*found.entry); !why.empty()) {
      row["stale"] = true;
      reportWarning("the entry for '" + symbol + "' is stale: it was " + why);
    }
  } else if (found.explanation.empty()) {
    found.explanation =
        llvm::formatv("no entry for '{0}' on {1}", symbol, target.describe());
  }
  return describeMatch(args, found.match, found.explanation, row);
}

static Error lookUpKernels(const Arguments &args) {
  for (OptionId option :
       {OPT_config, OPT_config_file, OPT_data_type, OPT_family})
    if (args.has(option))
      return usageError("look up either kernels or GEMMs, not both at once");
  WT_TRY(Target target, readTarget(args));
  WT_TRY(Database database, Database::openForReading(readDatabasePath(args)));
  WT_TRY(std::vector<KernelEntry> entries, currentKernelEntries(database));
  std::vector<Row> rows;
  Failures failures;
  for (const std::string &symbol : args.values(OPT_kernel)) {
    Row &row = rows.emplace_back(Row{{"target", target.str()},
                                     {"kernel", textField(symbol)},
                                     {"match", toString(Match::None)},
                                     {"stale", false},
                                     {"waves_per_eu", nullptr}});
    if (Error error = lookUpKernel(args, entries, target, symbol, row))
      row["reason"] = textField(failures.add(symbol, std::move(error)));
  }
  printRows(args,
            {"target", "kernel", "match", "waves_per_eu", "max_threads",
             "parameters", "entry", "stale"},
            rows);
  return failures.summarize(rows.size());
}

Error wavetune::runDbLookup(const Arguments &args) {
  if (args.has(OPT_kernel))
    return lookUpKernels(args);
  WT_TRY(std::optional<Family> given, readFamily(args));
  Family family = given.value_or(Family::Wavetune);
  WT_TRY(Target target, readTarget(args));
  WT_TRY(ProblemList list, readProblems(args));
  list.fitTo(target);
  ArrayRef<GemmProblem> problems = list.problems;
  WT_TRY(Database database, Database::openForReading(readDatabasePath(args)));

  std::vector<Row> rows;
  Failures failures;
  EntryMarks marks;
  for (const GemmProblem &problem : problems) {
    Row &row = rows.emplace_back(keyRow(target, problem, family));
    row["stale"] = false;
    row["match"] = toString(Match::None);
    row["params"] = nullptr;
    Error error = list.checkEncoding(problem, target);
    if (!error)
      error = lookUpOne(args, database, family, target, problem, row, marks);
    if (error.isA<DatabaseError>())
      return error;
    if (error)
      row["reason"] = failures.add(problem.key(), std::move(error));
  }
  marks.warn();
  printRows(args, {"target", "problem", "match", "params", "stale"}, rows);
  return failures.summarize(problems.size());
}
