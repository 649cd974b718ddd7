// An SQLite connection that keeps its statements prepared and words its errors.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_LIB_DATABASE_SQLITE_H
#define WAVETUNE_LIB_DATABASE_SQLITE_H

#include "wavetune/Support/Error.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/STLFunctionalExtras.h"

#include <memory>
#include <optional>
#include <sqlite3.h>
#include <variant>

namespace wavetune {

using SqlValue = std::variant<std::nullptr_t, int64_t, double, StringRef>;

template <typename Stored, typename T>
SqlValue orNull(std::optional<T> value) {
  return value ? SqlValue(Stored(*value)) : SqlValue(nullptr);
}

/// One row of a result. Its texts last until the next row.
class SqlRow {
public:
  explicit SqlRow(sqlite3_stmt *statement) : statement(statement) {}

  int64_t integer(int column) const;
  std::optional<int64_t> optionalInteger(int column) const;
  std::optional<double> real(int column) const;
  StringRef text(int column) const;

  /// Asks for no more rows.
  void stop() { stopped = true; }
  bool isStopped() const { return stopped; }

private:
  sqlite3_stmt *statement;
  bool stopped = false;
};

class Connection {
public:
  /// `flags` are SQLite's. Messages call the database `name`. An empty `path`
  /// gives a database in memory.
  static Expected<std::unique_ptr<Connection>> open(StringRef path, int flags,
                                                    StringRef name);
  Connection(const Connection &) = delete;
  Connection &operator=(const Connection &) = delete;
  ~Connection();

  /// Runs one statement. It is prepared once for each address of `sql`, which
  /// must therefore outlive the connection.
  Error run(const char *sql, ArrayRef<SqlValue> arguments = {},
            llvm::function_ref<Error(SqlRow &)> visit = {});
  /// The first value that a statement returns, if there is one.
  Expected<std::optional<int64_t>> integer(const char *sql,
                                           ArrayRef<SqlValue> arguments = {});
  /// Runs several statements, which take no arguments.
  Error runScript(const std::string &sql);

  /// Runs `begin` and `body`, then commits; on any error, rolls back.
  Error transaction(const char *begin, llvm::function_ref<Error()> body);
  bool inTransaction() const { return !sqlite3_get_autocommit(database); }

  /// The error for a file whose content is damaged in the way `detail` says.
  Error corrupt(const llvm::Twine &detail) const;
  /// SQLite's extended code for the latest failure, which it then forgets.
  int takeFailureCode() { return std::exchange(failureCode, SQLITE_OK); }

  sqlite3 *handle() const { return database; }
  StringRef name() const { return shownName; }

private:
  Connection() = default;
  Error failure();

  sqlite3 *database = nullptr;
  std::string shownName;
  llvm::DenseMap<const char *, sqlite3_stmt *> statements;
  int failureCode = SQLITE_OK;
};

} // namespace wavetune

#endif // WAVETUNE_LIB_DATABASE_SQLITE_H
