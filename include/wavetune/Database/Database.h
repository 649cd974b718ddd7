// The store of trials: one SQLite file.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_DATABASE_DATABASE_H
#define WAVETUNE_DATABASE_DATABASE_H

#include "wavetune/Database/Trial.h"

#include "llvm/ADT/STLFunctionalExtras.h"

#include <memory>
#include <vector>

namespace wavetune {

/// `path` if it is not empty, else `WAVETUNE_DB`, else `wavetune.db`.
std::string databasePath(StringRef path);

class Database {
public:
  /// Opens an existing SQLite or JSON Lines file, and never changes it.
  static Expected<Database> openForReading(StringRef path);
  /// Creates the file if there is none. One that is corrupt, newer or not ours
  /// is refused and left as it is.
  static Expected<Database> openForWriting(StringRef path);
  /// A database that lives in memory, and starts empty.
  static Expected<Database> inMemory();

  Database(Database &&) noexcept;
  Database &operator=(Database &&) noexcept;
  ~Database();

  /// Stores all of `trials` or none. One that is already there is not repeated.
  Error add(ArrayRef<Trial> trials);

  /// Every trial of our own family under exactly this target and problem.
  Expected<std::vector<Trial>> trials(const Target &target,
                                      const GemmProblem &problem) const;

private:
  struct Impl;
  explicit Database(std::unique_ptr<Impl> impl);
  std::unique_ptr<Impl> impl;
};

} // namespace wavetune

#endif // WAVETUNE_DATABASE_DATABASE_H
