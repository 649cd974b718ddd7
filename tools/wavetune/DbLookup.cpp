// `wavetune db lookup`.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Commands.h"
#include "DbCommon.h"
#include "Inputs.h"

#include "wavetune/Database/Lookup.h"

using namespace wavetune;

/// Fills `row` with what `found` says, and fails on a miss under `--strict`.
template <typename Answer>
static Error describe(const Arguments &args, const Answer &found, Row &row) {
  row["match"] = toString(found.match);
  if (found.source)
    row["source"] = trialRow(*found.source);
  if (found.explanation.empty())
    return Error::success();
  row["explanation"] = found.explanation;
  if (isMiss(found.match) && args.has(OPT_strict))
    return makeError("--strict refuses the match '{0}': {1}",
                     toString(found.match), found.explanation);
  reportWarning(toString(found.match) + ": " + found.explanation);
  return Error::success();
}

static Error lookUpOne(const Arguments &args, const Database &database,
                       Family family, const Target &target,
                       const GemmProblem &problem, Row &row) {
  row["match"] = toString(Match::None);
  row["params"] = nullptr;
  if (family == Family::Wavetune) {
    WT_TRY(Found found, lookup(database, target, problem));
    row["params"] = toString(found.params);
    return describe(args, found, row);
  }
  WT_TRY(FoundForeign found, lookupForeign(database, family, target, problem));
  if (found.source)
    row["params"] = found.source->params;
  return describe(args, found, row);
}

Error wavetune::runDbLookup(const Arguments &args) {
  WT_TRY(std::optional<Family> given, readFamily(args));
  Family family = given.value_or(Family::Wavetune);
  WT_TRY(Target target, readTarget(args));
  WT_TRY(std::vector<GemmProblem> problems, readProblems(args));
  WT_TRY(Database database, Database::openForReading(readDatabasePath(args)));

  std::vector<Row> rows;
  Failures failures;
  for (const GemmProblem &problem : problems) {
    Row &row = rows.emplace_back(keyRow(target, problem, family));
    Error error = lookUpOne(args, database, family, target, problem, row);
    if (error.isA<DatabaseError>())
      return error;
    if (error)
      row["reason"] = failures.add(problem.key(), std::move(error));
  }
  printRows(args, {"target", "problem", "match", "params"}, rows);
  return failures.summarize(problems.size());
}
