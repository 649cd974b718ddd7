// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Sqlite.h"

#include "wavetune/Database/Database.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/Errno.h"

using namespace wavetune;

static constexpr int busySeconds = 120;

char DatabaseError::ID;

template <typename... Args>
static Error databaseError(const char *format, Args &&...args) {
  return llvm::make_error<DatabaseError>(
      llvm::formatv(format, std::forward<Args>(args)...).str());
}

int64_t SqlRow::integer(int column) const {
  return sqlite3_column_int64(statement, column);
}

std::optional<int64_t> SqlRow::optionalInteger(int column) const {
  if (sqlite3_column_type(statement, column) == SQLITE_NULL)
    return std::nullopt;
  return integer(column);
}

std::optional<double> SqlRow::real(int column) const {
  if (sqlite3_column_type(statement, column) == SQLITE_NULL)
    return std::nullopt;
  return sqlite3_column_double(statement, column);
}

StringRef SqlRow::text(int column) const {
  const void *bytes = sqlite3_column_blob(statement, column);
  return {static_cast<const char *>(bytes),
          size_t(sqlite3_column_bytes(statement, column))};
}

Expected<std::unique_ptr<Connection>>
Connection::open(StringRef path, int flags, StringRef name) {
  // With a leading "./", SQLite takes no file's name for a URI or ":memory:".
  std::string file = path.empty()            ? ":memory:"
                     : path.starts_with("/") ? path.str()
                                             : "./" + path.str();
  std::unique_ptr<Connection> connection(new Connection());
  connection->shownName = name;
  sqlite3 *&database = connection->database;
  if (sqlite3_open_v2(file.c_str(), &database, flags | SQLITE_OPEN_NOMUTEX,
                      nullptr) != SQLITE_OK)
    return connection->failure();
  sqlite3_busy_timeout(database, busySeconds * 1000);
  sqlite3_db_config(database, SQLITE_DBCONFIG_DEFENSIVE, 1, nullptr);
  sqlite3_db_config(database, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, nullptr);
  // Closing another program's file must not move its log into it.
  sqlite3_db_config(database, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, nullptr);
  return connection;
}

Connection::~Connection() {
  for (auto [sql, statement] : statements)
    sqlite3_finalize(statement);
  sqlite3_close(database);
}

Error Connection::corrupt(const llvm::Twine &detail) const {
  return databaseError("the database '{0}' is corrupt ({1}); restore it from a "
                       "backup or an export, or move it away and tune again",
                       shownName, detail.str());
}

Error Connection::failure() {
  failureCode = sqlite3_extended_errcode(database);
  switch (sqlite3_errcode(database)) {
  // Our statements are fixed, so an error in one means that tables are amiss.
  case SQLITE_ERROR:
  case SQLITE_CORRUPT:
    return corrupt(sqlite3_errmsg(database));
  case SQLITE_NOTADB:
    return databaseError(
        "'{0}' is corrupt or is not a wavetune database; restore "
        "it, or name another file",
        shownName);
  case SQLITE_BUSY:
    return databaseError(
        "another process has held the database '{0}' for {1} s; "
        "try again when it has ended",
        shownName, busySeconds);
  case SQLITE_CANTOPEN:
    return databaseError("cannot open the database '{0}': {1}", shownName,
                         llvm::sys::StrError(sqlite3_system_errno(database)));
  case SQLITE_READONLY:
    return databaseError(
        "cannot write to the database '{0}': both the file and "
        "its directory must be writable",
        shownName);
  default:
    return databaseError("cannot use the database '{0}': {1}", shownName,
                         sqlite3_errmsg(database));
  }
}

static int bindValue(sqlite3_stmt *statement, int index,
                     const SqlValue &value) {
  if (const auto *integer = std::get_if<int64_t>(&value))
    return sqlite3_bind_int64(statement, index, *integer);
  if (const auto *real = std::get_if<double>(&value))
    return sqlite3_bind_double(statement, index, *real);
  if (const auto *text = std::get_if<StringRef>(&value))
    return sqlite3_bind_text(statement, index,
                             text->empty() ? "" : text->begin(),
                             int(text->size()), SQLITE_STATIC);
  return sqlite3_bind_null(statement, index);
}

Error Connection::run(const char *sql, ArrayRef<SqlValue> arguments,
                      llvm::function_ref<Error(SqlRow &)> visit) {
  sqlite3_stmt *&cached = statements[sql];
  if (!cached &&
      sqlite3_prepare_v2(database, sql, -1, &cached, nullptr) != SQLITE_OK)
    return failure();
  sqlite3_stmt *statement = cached;
  llvm::scope_exit reset([&] { sqlite3_reset(statement); });
  for (auto [index, argument] : llvm::enumerate(arguments))
    if (bindValue(statement, int(index) + 1, argument) != SQLITE_OK)
      return failure();

  for (SqlRow row(statement); !row.isStopped();) {
    int status = sqlite3_step(statement);
    if (status == SQLITE_DONE)
      break;
    if (status != SQLITE_ROW)
      return failure();
    if (visit)
      WT_CHECK(visit(row));
  }
  return Error::success();
}

Expected<std::optional<int64_t>>
Connection::integer(const char *sql, ArrayRef<SqlValue> arguments) {
  std::optional<int64_t> value;
  WT_CHECK(run(sql, arguments, [&](SqlRow &row) {
    value = row.optionalInteger(0);
    row.stop();
    return Error::success();
  }));
  return value;
}

Error Connection::runScript(const std::string &sql) {
  if (sqlite3_exec(database, sql.c_str(), nullptr, nullptr, nullptr) !=
      SQLITE_OK)
    return failure();
  return Error::success();
}

Error Connection::transaction(const char *begin,
                              llvm::function_ref<Error()> body) {
  llvm::scope_exit rollBack([&] {
    if (inTransaction())
      sqlite3_exec(database, "ROLLBACK", nullptr, nullptr, nullptr);
  });
  WT_CHECK(run(begin));
  WT_CHECK(body());
  return run("COMMIT");
}
