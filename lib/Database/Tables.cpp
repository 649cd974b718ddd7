// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Tables.h"

#include "Schema.h"
#include "ShapeIndex.h"
#include "wavetune/Database/JsonLines.h"
#include "wavetune/Database/Standing.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/Support/xxhash.h"

using namespace wavetune;

// CROSS JOIN fixes the order of the loops, so that each is a search by index.
#define SELECT_TRIALS                                                          \
  "SELECT target, num_cu, num_xcd, family, problem, params, failure, us, "     \
  "spread, winner, origin, caches, created, generator, compiler, runtime, "    \
  "digest, key_id, best FROM keys CROSS JOIN targets ON targets.id = "         \
  "target_id "                                                                 \
  "CROSS JOIN trials ON key_id = keys.id "
#define TARGET_IS "target = ? AND num_cu IS ? AND num_xcd IS ?"

int64_t wavetune::digestOf(const Trial &trial) {
  return int64_t(llvm::xxh3_64bits(toJsonLine(trial)));
}

static bool isIndexed(const Trial *entry) {
  return entry && entry->family == Family::Wavetune;
}

enum : uint8_t { DigestColumn = 16, KeyColumn, BestColumn };

/// A trial with only the fields of its key.
static Expected<Trial> readKey(const SqlRow &row) {
  WT_TRY(Target target, Target::parse(row.text(0)));
  Trial trial{.target = target};
  WT_TRY(trial.target,
         target.withCounts(row.optionalInteger(1), row.optionalInteger(2)));
  WT_TRY(trial.family, parseFamily(row.text(3)));
  // The digest tells a later release's key from a damaged one.
  trial.problem = llvm::expectedToOptional(parseProblem(row.text(4)))
                      .value_or(AnyProblem::unknown(row.text(4)));
  return trial;
}

static Error readResult(const SqlRow &row, Trial &trial) {
  trial.params = row.text(5);
  trial.failure = row.text(6);
  trial.microseconds = row.real(7);
  trial.spread = row.real(8);
  trial.winner = row.integer(9) != 0;
  WT_TRY(trial.origin, parseOrigin(row.text(10)));
  WT_TRY(trial.caches, parseCaches(row.text(11)));
  trial.created = row.integer(12);
  trial.generator = int(row.integer(13));
  trial.compiler = row.text(14);
  trial.runtime = row.text(15);
  return Error::success();
}

static Error checkUnchanged(const Trial &trial, int64_t digest) {
  WT_CHECK(verifyTrial(trial));
  if (digestOf(trial) != digest)
    return makeError("a trial of '{0}' has changed since it was stored",
                     trial.problem.key());
  return Error::success();
}

static Expected<Trial> readTrial(const SqlRow &row) {
  WT_TRY(Trial trial, readKey(row));
  WT_CHECK(readResult(row, trial));
  WT_CHECK(checkUnchanged(trial, row.integer(DigestColumn)));
  return trial;
}

namespace {

/// Takes rows, those of each key together, and keeps each key's entry. What is
/// stale depends on this program's version, so the stored `best` may not be it.
/// Digests are slow, and only those of these two rows are checked.
class EntryChooser {
public:
  Error add(const SqlRow &row) {
    if (trials.empty() || row.integer(KeyColumn) != keyId) {
      WT_CHECK(finishKey());
      keyId = row.integer(KeyColumn);
      storedBest = row.optionalInteger(BestColumn);
      WT_TRY(Trial key, readKey(row));
      trials.push_back(std::move(key));
    } else {
      const Trial &key = trials.front();
      trials.push_back({key.target, key.problem, key.family});
    }
    digests.push_back(row.integer(DigestColumn));
    return readResult(row, trials.back());
  }

  Error finishKey() {
    if (trials.empty())
      return Error::success();
    if (storedBest && !llvm::is_contained(digests, *storedBest))
      return makeError("a key's entry is not among its trials");
    const Trial *best = bestOf(trials);
    for (auto [trial, digest] : llvm::zip_equal(trials, digests))
      if (&trial == best || digest == storedBest)
        WT_CHECK(checkUnchanged(trial, digest));
    if (best && best->problem.isKnown())
      entries.push_back(std::move(trials[best - trials.data()]));
    trials.clear();
    digests.clear();
    return Error::success();
  }

  std::vector<Trial> entries;

private:
  int64_t keyId = 0;
  std::optional<int64_t> storedBest;
  std::vector<Trial> trials;
  std::vector<int64_t> digests;
};

} // namespace

Expected<std::vector<Trial>>
Tables::selectEntries(const char *sql, ArrayRef<SqlValue> arguments) {
  auto asDamage = [&](Error error) {
    return error ? connection.corrupt(toString(std::move(error)))
                 : Error::success();
  };
  EntryChooser chooser;
  WT_CHECK(connection.run(
      sql, arguments, [&](SqlRow &row) { return asDamage(chooser.add(row)); }));
  WT_CHECK(asDamage(chooser.finishKey()));
  llvm::sort(chooser.entries, listedBefore);
  return std::move(chooser.entries);
}

Error Tables::forEach(const char *sql, ArrayRef<SqlValue> arguments,
                      llvm::function_ref<Error(Trial &&)> visit) {
  return connection.run(sql, arguments, [&](SqlRow &row) -> Error {
    Expected<Trial> trial = readTrial(row);
    if (!trial)
      return connection.corrupt(toString(trial.takeError()));
    return visit(std::move(*trial));
  });
}

Error Tables::forEachTrial(llvm::function_ref<Error(const Trial &)> visit) {
  return forEach(SELECT_TRIALS, {}, visit);
}

Expected<std::vector<Trial>> Tables::select(const char *sql,
                                            ArrayRef<SqlValue> arguments) {
  std::vector<Trial> trials;
  WT_CHECK(forEach(sql, arguments, [&](Trial &&trial) {
    trials.push_back(std::move(trial));
    return Error::success();
  }));
  llvm::sort(trials, listedBefore);
  return trials;
}

Expected<std::vector<Trial>> Tables::trials(Family family, const Target &target,
                                            const AnyProblem &problem) {
  return select(SELECT_TRIALS "WHERE problem = ? AND family = ? AND " TARGET_IS,
                {StringRef(problem.key()), toString(family),
                 StringRef(target.str()), orNull<int64_t>(target.numCu()),
                 orNull<int64_t>(target.numXcd())});
}

Expected<std::vector<Trial>> Tables::trialsOfKey(int64_t keyId) {
  return select(SELECT_TRIALS "WHERE keys.id = ?", {keyId});
}

Expected<std::vector<Trial>> Tables::entries(Family family,
                                             const Target &target,
                                             const AnyProblem &problem) {
  return selectEntries(SELECT_TRIALS
                       "WHERE problem = ? AND family = ? AND processor = ?",
                       {StringRef(problem.key()), toString(family),
                        StringRef(target.processorKey())});
}

Expected<std::vector<Trial>> Tables::entriesOfKeys(ArrayRef<int64_t> keyIds) {
  std::vector<Trial> entries;
  for (int64_t keyId : keyIds) {
    WT_TRY(auto found,
           selectEntries(SELECT_TRIALS "WHERE keys.id = ?", {keyId}));
    llvm::move(found, std::back_inserter(entries));
  }
  return entries;
}

Error Tables::forEachKey(std::optional<int64_t> keyId,
                         llvm::function_ref<void(Trial, int64_t)> visit) {
  return connection.run(
      "SELECT target, num_cu, num_xcd, family, problem, keys.id FROM keys "
      "CROSS JOIN "
      "targets ON targets.id = target_id WHERE keys.id BETWEEN ? AND ?",
      {keyId.value_or(INT64_MIN), keyId.value_or(INT64_MAX)},
      [&](SqlRow &row) -> Error {
        Expected<Trial> key = readKey(row);
        if (!key)
          return connection.corrupt(toString(key.takeError()));
        visit(std::move(*key), row.integer(5));
        return Error::success();
      });
}

Expected<std::vector<Trial>> Tables::allEntries() {
  return selectEntries(SELECT_TRIALS);
}

Expected<std::vector<std::string>>
Tables::processorsWith(Family family, const AnyProblem &problem) {
  std::vector<std::string> processors;
  WT_CHECK(connection.run(
      "SELECT DISTINCT processor FROM keys CROSS JOIN targets "
      "ON targets.id = target_id "
      "WHERE problem = ? AND family = ? AND best IS NOT NULL ORDER BY 1",
      {StringRef(problem.key()), toString(family)}, [&](SqlRow &row) {
        processors.push_back(row.text(0).str());
        return Error::success();
      }));
  return processors;
}

/// The id of the row that `find` returns, or else of the one that `insert`
/// adds.
static Expected<int64_t> findOrInsert(Connection &connection, const char *find,
                                      const char *insert,
                                      ArrayRef<SqlValue> arguments) {
  WT_TRY(std::optional<int64_t> id, connection.integer(find, arguments));
  if (id)
    return *id;
  WT_CHECK(connection.run(insert, arguments));
  return sqlite3_last_insert_rowid(connection.handle());
}

Expected<int64_t> Tables::makeTarget(const Target &target) {
  constexpr size_t maxRecent = 16;
  for (const auto &[recent, id] : recentTargets)
    if (recent == target)
      return id;
  WT_TRY(
      int64_t targetId,
      findOrInsert(connection,
                   "SELECT id FROM targets WHERE processor = ? AND " TARGET_IS,
                   "INSERT INTO targets VALUES (NULL, ?, ?, ?, ?)",
                   {StringRef(target.processorKey()), StringRef(target.str()),
                    orNull<int64_t>(target.numCu()),
                    orNull<int64_t>(target.numXcd())}));
  if (!target.realProcessor().empty() || !target.isKnownToLlvm())
    WT_CHECK(markNewerFormat(connection));
  if (recentTargets.size() == maxRecent)
    recentTargets.clear();
  recentTargets.emplace_back(target, targetId);
  return targetId;
}

static Error markIfNewKind(Connection &connection, const AnyProblem &problem) {
  return problem.isKnown() && problem->isInFirstFormat()
             ? Error::success()
             : markNewerFormat(connection);
}

Expected<int64_t> Tables::makeKey(const Trial &trial) {
  WT_CHECK(markIfNewKind(connection, trial.problem));
  WT_TRY(int64_t targetId, makeTarget(trial.target));
  return findOrInsert(
      connection,
      "SELECT id FROM keys WHERE problem = ? AND family = ? AND target_id = ?",
      "INSERT INTO keys VALUES (NULL, ?, ?, ?, NULL)",
      {StringRef(trial.problem.key()), toString(trial.family), targetId});
}

Error Tables::chooseEntry(int64_t keyId) {
  WT_TRY(std::vector<Trial> trials, trialsOfKey(keyId));
  WT_TRY(std::optional<int64_t> previous,
         connection.integer("SELECT best FROM keys WHERE id = ?", {keyId}));
  const Trial *best = bestOf(trials);
  WT_CHECK(connection.run("UPDATE keys SET best = ? WHERE id = ?",
                          {best ? SqlValue(digestOf(*best)) : nullptr, keyId}));
  if (!previous && isIndexed(best))
    return addShape(connection, keyId, *best);
  if (previous && !best)
    return removeShape(connection, keyId);
  return Error::success();
}

Error Tables::insertTrial(int64_t keyId, int64_t digest, const Trial &trial) {
  return connection.run(
      "INSERT OR IGNORE INTO trials VALUES (?,?,?,?,?,?,?,?,?,?,?,?,?)",
      {keyId, digest, StringRef(trial.params), StringRef(trial.failure),
       orNull<double>(trial.microseconds), orNull<double>(trial.spread),
       int64_t(trial.winner), toString(trial.origin), toString(trial.caches),
       trial.created, int64_t(trial.generator), StringRef(trial.compiler),
       StringRef(trial.runtime)});
}

Expected<bool> Tables::insertIfNewKey(StringRef problem, ArrayRef<Trial> trials,
                                      ArrayRef<int64_t> digests) {
  WT_CHECK(markIfNewKind(connection, trials.front().problem));
  WT_TRY(int64_t targetId, makeTarget(trials.front().target));
  const Trial *best = bestOf(trials);
  int64_t bestDigest = best ? digests[best - trials.begin()] : 0;
  WT_CHECK(connection.run("INSERT OR IGNORE INTO keys VALUES (NULL,?,?,?,?)",
                          {problem, toString(trials.front().family), targetId,
                           best ? SqlValue(bestDigest) : nullptr}));
  if (sqlite3_changes(connection.handle()) == 0)
    return false;
  int64_t keyId = sqlite3_last_insert_rowid(connection.handle());
  for (auto [trial, digest] : llvm::zip_equal(trials, digests))
    WT_CHECK(insertTrial(keyId, digest, trial));
  if (isIndexed(best))
    WT_CHECK(addShape(connection, keyId, *best));
  return true;
}

Error Tables::insert(ArrayRef<Trial> trials) {
  llvm::SetVector<int64_t> keyIds;
  for (const Trial &trial : trials) {
    WT_TRY(int64_t keyId, makeKey(trial));
    WT_CHECK(insertTrial(keyId, digestOf(trial), trial));
    keyIds.insert(keyId);
  }
  for (int64_t keyId : keyIds)
    WT_CHECK(chooseEntry(keyId));
  return Error::success();
}

Error Tables::insert(ArrayRef<KernelEntry> entries) {
  for (const KernelEntry &entry : entries) {
    if (!entry.target.realProcessor().empty() || !entry.parameters.empty())
      WT_CHECK(markNewerFormat(connection));
    std::string line = toJsonLine(entry);
    WT_CHECK(
        connection.run("INSERT OR IGNORE INTO kernels VALUES (?,?)",
                       {int64_t(llvm::xxh3_64bits(line)), StringRef(line)}));
  }
  return Error::success();
}

Expected<std::vector<KernelEntry>> Tables::allKernelEntries(bool withTrials) {
  std::vector<KernelEntry> entries;
  WT_CHECK(connection.run(
      R"(SELECT digest, entry FROM kernels WHERE ? OR NOT instr(entry, ',"trial":"'))",
      {int64_t(withTrials)}, [&](SqlRow &row) -> Error {
        if (int64_t(llvm::xxh3_64bits(row.text(1))) != row.integer(0))
          return connection.corrupt(
              "a kernel's entry has changed since it was stored");
        Expected<Record> record = parseRecord(row.text(1));
        if (!record || !std::holds_alternative<KernelEntry>(*record))
          return connection.corrupt(record
                                        ? "a kernel's entry is another record"
                                        : toString(record.takeError()));
        entries.push_back(std::get<KernelEntry>(std::move(*record)));
        return Error::success();
      }));
  sortKernelEntries(entries);
  return entries;
}

Expected<bool> Tables::checkKey(int64_t keyId, std::optional<int64_t> best) {
  WT_TRY(std::vector<Trial> trials, trialsOfKey(keyId));
  const Trial *entry = nullptr;
  for (const Trial &trial : trials)
    if (trial.failure.empty() && digestOf(trial) == best)
      entry = &trial;
  auto hasFailed = [](const Trial &trial) { return !trial.failure.empty(); };
  if (best ? !entry : llvm::none_of(trials, hasFailed))
    return connection.corrupt("a key's entry is not among its trials");
  if (!isIndexed(entry))
    return false;
  if (!entry->problem.isKnown())
    return true;
  WT_TRY(bool found, hasShape(connection, keyId, *entry));
  if (!found)
    return connection.corrupt("an entry has no shape");
  return true;
}

Error Tables::check() {
  WT_CHECK(allKernelEntries().takeError());
  WT_CHECK(allOtherEntries().takeError());
  WT_CHECK(connection.run("PRAGMA foreign_key_check", {}, [&](SqlRow &row) {
    return connection.corrupt("a row of " + row.text(0) +
                              " refers to one that is gone");
  }));
  int64_t indexed = 0;
  WT_CHECK(connection.run(
      "SELECT id, best FROM keys", {}, [&](SqlRow &row) -> Error {
        WT_TRY(bool counts, checkKey(row.integer(0), row.optionalInteger(1)));
        indexed += counts;
        return Error::success();
      }));
  WT_TRY(auto shapes, connection.integer("SELECT count(*) FROM shapes"));
  return shapes == indexed ? Error::success()
                           : connection.corrupt("a shape has no entry");
}
