// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Staging.h"

#include "wavetune/Formats/GemmConfig.h"

using namespace wavetune;

Expected<Staging> Staging::create() {
  Staging staging;
  WT_TRY(staging.connection,
         Connection::open("", SQLITE_OPEN_READWRITE,
                          "of rows to import, under $TMPDIR"));
  // The transaction is never ended: the file goes with the connection.
  WT_CHECK(staging.connection->runScript(R"(
    PRAGMA temp_store = FILE;
    PRAGMA cache_size = -16384;
    CREATE TEMP TABLE trials (problem, family, target, claim, params, failure,
      us, spread, winner, origin, caches, created, generator, compiler, runtime);
    CREATE TEMP TABLE others (problem, target, claim, params, tflops, created,
      compiler);
    BEGIN)"));
  return staging;
}

int64_t Staging::indexOf(const Target &target) {
  if (!targets.empty() && targets[lastIndex] == target)
    return lastIndex;
  auto [entry, isNew] = indices.try_emplace(target.describe(), targets.size());
  if (isNew)
    targets.push_back(target);
  return lastIndex = entry->second;
}

Error Staging::add(const Trial &trial, Claim claim) {
  return connection->run(
      "INSERT INTO trials VALUES (?,?,?,?,?,?,?,?,?,?,?,?,?,?,?)",
      {StringRef(trial.problem.key()), int64_t(trial.family),
       indexOf(trial.target), int64_t(claim), StringRef(trial.params),
       StringRef(trial.failure), orNull<double>(trial.microseconds),
       orNull<double>(trial.spread), int64_t(trial.winner),
       int64_t(trial.origin), int64_t(trial.caches), trial.created,
       int64_t(trial.generator), StringRef(trial.compiler),
       StringRef(trial.runtime)});
}

Error Staging::add(const OtherEntry &entry, Claim claim) {
  return connection->run("INSERT INTO others VALUES (?,?,?,?,?,?,?)",
                         {StringRef(entry.testVector), indexOf(entry.target),
                          int64_t(claim), StringRef(entry.params),
                          orNull<double>(entry.tflops), entry.created,
                          StringRef(entry.compiler)});
}

Error Staging::forEachTrial(
    llvm::function_ref<Error(StringRef, Trial &&, Claim)> visit) {
  auto take = [&](SqlRow &row) -> Error {
    WT_TRY(GemmProblem problem, parseProblemKey(row.text(0)));
    Trial trial{.target = targets[row.integer(2)],
                .problem = problem,
                .family = Family(row.integer(1)),
                .params = row.text(4).str(),
                .failure = row.text(5).str(),
                .microseconds = row.real(6),
                .spread = row.real(7),
                .winner = row.integer(8) != 0,
                .origin = Origin(row.integer(9)),
                .caches = Caches(row.integer(10)),
                .created = row.integer(11),
                .generator = int(row.integer(12)),
                .compiler = row.text(13).str(),
                .runtime = row.text(14).str()};
    // SQLite may drop the sign of a zero.
    if (trial.spread == 0.0)
      trial.spread = 0.0;
    return visit(row.text(0), std::move(trial), Claim(row.integer(3)));
  };
  return connection->run(
      "SELECT * FROM trials ORDER BY problem, family, target, rowid", {}, take);
}

Error Staging::forEachOther(
    llvm::function_ref<Error(OtherEntry &&, Claim)> visit) {
  return connection->run("SELECT * FROM others ORDER BY problem, target, rowid",
                         {}, [&](SqlRow &row) {
                           return visit({.target = targets[row.integer(1)],
                                         .testVector = row.text(0).str(),
                                         .params = row.text(3).str(),
                                         .tflops = row.real(4),
                                         .created = row.integer(5),
                                         .compiler = row.text(6).str()},
                                        Claim(row.integer(2)));
                         });
}
