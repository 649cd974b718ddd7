// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Rocpd.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/FileSystem.h"

#include <sqlite3.h>

using namespace wavetune;

static Error forEachResult(StringRef path, const char *sql,
                           llvm::function_ref<Error(const CsvRow &)> visit) {
  sqlite3 *database = nullptr;
  sqlite3_stmt *statement = nullptr;
  llvm::scope_exit close([&] {
    sqlite3_finalize(statement);
    sqlite3_close(database);
  });
  auto failure = [&] {
    return makeError(
        "{0}: cannot read it as a database of rocprofv3's ({1}); record with "
        "--pmc, perhaps with --output-format csv",
        path, sqlite3_errmsg(database));
  };
  std::string file = (path.starts_with("/") ? "" : "./") + path.str();
  if (sqlite3_open_v2(file.c_str(), &database, SQLITE_OPEN_READONLY, nullptr) !=
      SQLITE_OK)
    return failure();
  // The file's views are programs, which get a thousand steps for each of its
  // bytes.
  uint64_t allowance = 0;
  std::ignore = llvm::sys::fs::file_size(path, allowance);
  sqlite3_progress_handler(
      database, 1000,
      [](void *left) { return int(--*static_cast<uint64_t *>(left) == 0); },
      &allowance);
  sqlite3_limit(database, SQLITE_LIMIT_LENGTH, 1 << 24);
  if (sqlite3_prepare_v2(database, sql, -1, &statement, nullptr) != SQLITE_OK)
    return failure();

  std::vector<StringRef> cells(sqlite3_column_count(statement));
  std::vector<std::string> names(cells.size());
  for (auto [column, name] : llvm::enumerate(names))
    name = sqlite3_column_name(statement, int(column));
  CsvRow row(std::move(names));
  int status = 0;
  for (size_t number = 1; (status = sqlite3_step(statement)) == SQLITE_ROW;
       ++number) {
    for (auto [column, cell] : llvm::enumerate(cells))
      cell = reinterpret_cast<const char *>(
          sqlite3_column_text(statement, int(column)));
    row.setCells(cells);
    WT_CHECK(withContext(path + ": row " + llvm::Twine(number), visit(row)));
  }
  return status == SQLITE_DONE ? Error::success() : failure();
}

Error wavetune::forEachRocpdCounter(
    StringRef path, llvm::function_ref<Error(const CsvRow &)> visit) {
  return forEachResult(
      path,
      "SELECT dispatch_id, pid AS process_id, agent_id, kernel_name, "
      "workgroup_size, lds_block_size, vgpr_count, accum_vgpr_count, "
      "sgpr_count, "
      "counter_name, value AS counter_value FROM counters_collection",
      visit);
}

Error wavetune::forEachRocpdAgent(
    StringRef path, llvm::function_ref<Error(const CsvRow &)> visit) {
  return forEachResult(
      path,
      "SELECT id AS node_id, type AS agent_type, name, "
      "extdata ->> 'cu_count' AS cu_count, extdata ->> 'num_xcc' AS num_xcc, "
      "extdata ->> 'device_id' AS device_id FROM rocpd_info_agent",
      visit);
}
