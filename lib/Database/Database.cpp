// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "wavetune/Database/Database.h"

#include "KeyOrder.h"
#include "Schema.h"
#include "ShapeIndex.h"
#include "Tables.h"
#include "wavetune/Database/Import.h"
#include "wavetune/Database/TextFormat.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/Process.h"

#include <mutex>

using namespace wavetune;
namespace fs = llvm::sys::fs;

static constexpr llvm::StringLiteral defaultPath = "wavetune.db";

std::string wavetune::databasePath(StringRef path) {
  if (!path.empty())
    return path.str();
  std::string variable = llvm::sys::Process::GetEnv("WAVETUNE_DB").value_or("");
  return variable.empty() ? defaultPath.str() : variable;
}

Expected<Database> Database::openForLookups(StringRef path) {
  std::string file = databasePath(path);
  if (path.empty() && file == defaultPath && !llvm::sys::fs::exists(file))
    return inMemory();
  return openForReading(file);
}

struct Database::Impl {
  static Expected<std::unique_ptr<Impl>> open(StringRef path, int flags) {
    auto impl = std::make_unique<Impl>();
    WT_TRY(impl->connection,
           Connection::open(path, flags, path.empty() ? "in memory" : path));
    WT_CHECK(registerShapeSearch(*impl->connection));
    return impl;
  }

  /// Runs `body` with the file locked against writers.
  Error read(llvm::function_ref<Error()> body) {
    std::scoped_lock lock(mutex);
    if (connection->inTransaction())
      return body();
    // The first read takes the lock, so a journal is met before `body` starts.
    auto attempt = [&] {
      return connection->transaction("BEGIN", [&]() -> Error {
        WT_CHECK(connection->run("PRAGMA schema_version"));
        return body();
      });
    };
    Error error = attempt();
    if (!error || connection->takeFailureCode() != SQLITE_READONLY_ROLLBACK)
      return error;
    consumeError(std::move(error));
    WT_TRY(auto copy, recoverFromJournal(connection->name()));
    if (copy) {
      connection = std::move(copy);
      WT_CHECK(registerShapeSearch(*connection));
    }
    return attempt();
  }

  /// Returns what `body` makes of the tables.
  template <typename Body>
  std::invoke_result_t<Body, Tables> query(Body body) {
    typename std::invoke_result_t<Body, Tables>::value_type result;
    WT_CHECK(read([&]() -> Error {
      WT_TRY(result, body(Tables(*connection)));
      return Error::success();
    }));
    return result;
  }

  std::unique_ptr<Connection> connection;
  std::recursive_mutex mutex;
};

Database::Database(std::unique_ptr<Impl> impl) : impl(std::move(impl)) {}
Database::Database(Database &&) noexcept = default;
Database &Database::operator=(Database &&) noexcept = default;
Database::~Database() = default;

Expected<Database> Database::inMemory() {
  WT_TRY(auto impl, Impl::open("", SQLITE_OPEN_READWRITE));
  WT_CHECK(createSchema(*impl->connection));
  return Database(std::move(impl));
}

static Expected<Database> loadText(StringRef path) {
  WT_TRY(Import import, Import::create());
  WT_CHECK(import.read(path));
  WT_TRY(Database database, Database::inMemory());
  WT_CHECK(database.add(import, {}));
  return database;
}

static Error checkNotDirectory(StringRef path) {
  if (fs::is_directory(path))
    return makeError("the database '{0}' is a directory; name a file", path);
  return Error::success();
}

Expected<Database> Database::openForReading(StringRef path) {
  WT_CHECK(checkNotDirectory(path));
  fs::file_status status;
  if (fs::status(path, status) == std::errc::no_such_file_or_directory)
    return makeError("the database '{0}' does not exist; make it with "
                     "'wavetune tune' or 'wavetune db import'",
                     path);
  if (fs::is_other(status))
    return loadText(path);

  // SQLite looks first: closing a file drops the process's other locks on it.
  WT_TRY(auto impl, Impl::open(path, SQLITE_OPEN_READONLY));
  Expected<bool> exists =
      impl->query([&](Tables) { return hasSchema(*impl->connection); });
  if (!exists && !textFormatOf(path).empty()) {
    consumeError(exists.takeError());
    return loadText(path);
  }
  if (!exists)
    return exists.takeError();
  if (!*exists)
    return inMemory();
  WT_CHECK(impl->read(
      [&] { return impl->connection->run("PRAGMA mmap_size = 2147418112"); }));
  return Database(std::move(impl));
}

static Error cannotWriteText(StringRef path, StringRef format) {
  return makeError("'{0}' is {1}, which serves only for reading; name "
                   "an SQLite file, and fill it with 'wavetune db import'",
                   path, format);
}

Expected<Database> Database::openForWriting(StringRef path) {
  WT_CHECK(checkNotDirectory(path));
  if (StringRef format = formatByName(path); !format.empty())
    return cannotWriteText(path, format);
  fs::file_status status;
  if (path.empty() || (!fs::status(path, status) && fs::is_other(status)))
    return makeError("the database '{0}' must be a regular file", path);

  WT_TRY(auto impl,
         Impl::open(path, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE));
  Connection &connection = *impl->connection;
  Expected<bool> exists =
      impl->query([&](Tables) { return hasSchema(connection); });
  if (!exists && !textFormatOf(path).empty()) {
    consumeError(exists.takeError());
    return cannotWriteText(path, textFormatOf(path));
  }
  if (!exists)
    return exists.takeError();
  WT_CHECK(*exists ? checkWritable(connection) : createSchema(connection));
  // Up to 64 MiB of changes wait in memory, so that readers are shut out only
  // while they commit. SQLite reads the number as a switch too.
  WT_CHECK(connection.runScript(
      "PRAGMA cache_spill = 16384; PRAGMA cache_spill = ON"));
  return Database(std::move(impl));
}

/// A failure is another process's output, so it can be any bytes at any length.
static std::string storableFailure(StringRef failure) {
  std::string text = failure.take_front(maxTrialTextBytes).str();
  if (!llvm::json::isUTF8(text))
    text = llvm::json::fixUTF8(text);
  text.resize(std::min(text.size(), maxTrialTextBytes));
  while (!llvm::json::isUTF8(text))
    text.pop_back();
  return text;
}

Error Database::add(ArrayRef<Trial> trials) { return add(trials, {}); }

Error Database::add(ArrayRef<Trial> trials, ArrayRef<KernelEntry> kernels) {
  for (const KernelEntry &entry : kernels)
    WT_CHECK(
        withContext("cannot store a kernel's entry", verifyKernelEntry(entry)));
  std::vector<Trial> storable = trials;
  for (Trial &trial : storable) {
    trial.failure = storableFailure(trial.failure);
    // SQLite drops the sign of a zero.
    if (trial.spread == 0.0)
      trial.spread = 0.0;
    WT_CHECK(withContext("cannot store a trial", verifyTrial(trial)));
  }
  std::scoped_lock lock(impl->mutex);
  Connection &connection = *impl->connection;
  return connection.transaction("BEGIN IMMEDIATE", [&]() -> Error {
    WT_CHECK(Tables(connection).insert(storable));
    return Tables(connection).insert(kernels);
  });
}

Error Database::add(Import &import, const ImportObserver &observer) {
  std::scoped_lock lock(impl->mutex);
  return impl->connection->transaction("BEGIN IMMEDIATE", [&] {
    return import.storeIn(*impl->connection, observer);
  });
}

Expected<std::vector<OtherEntry>> Database::allOtherEntries() const {
  return impl->query([](Tables tables) { return tables.allOtherEntries(); });
}

Expected<int64_t> Database::countOtherEntries() const {
  return impl->query([](Tables tables) { return tables.countOtherEntries(); });
}

Expected<std::vector<KernelEntry>>
Database::allKernelEntries(bool withTrials) const {
  return impl->query(
      [&](Tables tables) { return tables.allKernelEntries(withTrials); });
}

Expected<std::vector<Trial>> Database::trials(const Target &target,
                                              const AnyProblem &problem) const {
  return impl->query([&](Tables tables) {
    return tables.trials(Family::Wavetune, target, problem);
  });
}

Error Database::list(Listed which,
                     llvm::function_ref<Error(const Trial &)> visit) const {
  constexpr size_t batchSize = 4096;
  WT_TRY(KeyOrder order, impl->query([&](Tables tables) -> Expected<KeyOrder> {
    // Pages that are mapped would stay in the process.
    WT_CHECK(impl->connection->runScript("PRAGMA mmap_size = 0"));
    return KeyOrder::read(tables);
  }));
  auto readBatch = [&](Tables tables) -> Expected<std::vector<Trial>> {
    std::vector<Trial> batch;
    while (batch.size() < batchSize) {
      WT_TRY(std::optional<int64_t> id, order.next(tables));
      if (!id)
        break;
      WT_TRY(std::vector<Trial> more, which == Listed::Trials
                                          ? tables.trialsOfKey(*id)
                                          : tables.entriesOfKeys(*id));
      llvm::move(more, std::back_inserter(batch));
    }
    return batch;
  };
  while (true) {
    WT_TRY(std::vector<Trial> batch, impl->query(readBatch));
    if (batch.empty())
      return Error::success();
    for (const Trial &trial : batch)
      WT_CHECK(visit(trial));
  }
}

Expected<std::vector<Trial>> Database::allTrials() const {
  std::vector<Trial> trials;
  WT_CHECK(snapshot([&] {
    return list(Listed::Trials, [&](const Trial &trial) -> Error {
      trials.push_back(trial);
      return Error::success();
    });
  }));
  return trials;
}

Error Database::forEachTrial(
    llvm::function_ref<Error(const Trial &)> visit) const {
  return impl->read(
      [&] { return Tables(*impl->connection).forEachTrial(visit); });
}

Expected<std::vector<Trial>> Database::allEntries() const {
  return impl->query([](Tables tables) { return tables.allEntries(); });
}

Expected<int64_t> Database::countTrials() const {
  WT_TRY(std::optional<int64_t> count, impl->query([&](Tables) {
    return impl->connection->integer("SELECT count(*) FROM trials");
  }));
  return count.value_or(0);
}

Expected<std::vector<Trial>>
Database::entries(Family family, const Target &target,
                  const AnyProblem &problem) const {
  return impl->query(
      [&](Tables tables) { return tables.entries(family, target, problem); });
}

Expected<std::vector<std::string>>
Database::processorsWith(Family family, const AnyProblem &problem) const {
  return impl->query(
      [&](Tables tables) { return tables.processorsWith(family, problem); });
}

Error Database::visitNeighbours(
    const Target &target, const AnyProblem &problem,
    llvm::function_ref<bool(std::vector<Trial>)> visit) const {
  return impl->read([&] {
    Connection &connection = *impl->connection;
    auto visitKeys = [&](ArrayRef<int64_t> keyIds) -> Expected<bool> {
      WT_TRY(auto entries, Tables(connection).entriesOfKeys(keyIds));
      for (const Trial &entry : entries)
        if (relate(entry.target, target) == Relation::Unrelated)
          return connection.corrupt("a shape is under the wrong processor");
      return visit(std::move(entries));
    };
    return visitNearestKeys(connection, target, problem, visitKeys);
  });
}

Error Database::snapshot(llvm::function_ref<Error()> body) const {
  return impl->read(body);
}

Error Database::check() const {
  return impl->read([&]() -> Error {
    Connection &connection = *impl->connection;
    WT_CHECK(expectOk(connection, "PRAGMA integrity_check(1)"));
    WT_CHECK(expectOk(connection, "SELECT rtreecheck('shapes')"));
    return Tables(connection).check();
  });
}
