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

class Import;
struct ImportObserver;
struct KernelEntry;
struct OtherEntry;

/// `path` if it is not empty, else `WAVETUNE_DB`, else `wavetune.db`.
std::string databasePath(StringRef path);

/// The file is at fault and not the question, so the next one will fail too.
class DatabaseError : public llvm::ErrorInfo<DatabaseError, llvm::StringError> {
public:
  explicit DatabaseError(const std::string &message)
      : ErrorInfo(message, llvm::inconvertibleErrorCode()) {}
  static char ID; // NOLINT(readability-identifier-naming)
};

/// A key is a family, a target and a problem. Its *entry* is the `bestOf` its
/// trials. Threads may share a database, and processes may share its file.
class Database {
public:
  /// Opens an existing SQLite file, JSON Lines or rocMLIR TSV, and never
  /// changes it.
  static Expected<Database> openForReading(StringRef path);
  /// Opens `databasePath(path)` for reading. A file that was named must exist,
  /// while a missing `wavetune.db` counts as empty.
  static Expected<Database> openForLookups(StringRef path);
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
  /// The same, with `kernels` in the same transaction.
  Error add(ArrayRef<Trial> trials, ArrayRef<KernelEntry> kernels);
  /// The same for the rows of files.
  Error add(Import &import, const ImportObserver &observer);

  /// The entries of operations that we do not model, sorted.
  Expected<std::vector<OtherEntry>> allOtherEntries() const;
  Expected<int64_t> countOtherEntries() const;

  /// Every kernel entry, sorted, with those that a later one has replaced.
  Expected<std::vector<KernelEntry>>
  allKernelEntries(bool withTrials = true) const;

  /// Every trial of our own family under exactly this target and problem.
  Expected<std::vector<Trial>> trials(const Target &target,
                                      const AnyProblem &problem) const;

  /// Every trial, in the order of `listedBefore`.
  Expected<std::vector<Trial>> allTrials() const;
  /// The same in no set order, one at a time.
  Error forEachTrial(llvm::function_ref<Error(const Trial &)> visit) const;
  /// The entry of every key that has one, in the order of `listedBefore`.
  Expected<std::vector<Trial>> allEntries() const;
  Expected<int64_t> countTrials() const;

  /// Visits what `allTrials` or `allEntries` would return, holding few at a
  /// time. The file is not locked while `visit` runs, so a slow reader stops no
  /// writer.
  enum class Listed : uint8_t { Trials, Entries };
  Error list(Listed which,
             llvm::function_ref<Error(const Trial &)> visit) const;

  /// The entries for `problem` under any target with the processor of `target`.
  Expected<std::vector<Trial>> entries(Family family, const Target &target,
                                       const AnyProblem &problem) const;
  /// The `processorKey` of each processor with an entry for `problem`, sorted.
  Expected<std::vector<std::string>>
  processorsWith(Family family, const AnyProblem &problem) const;

  /// Calls `visit` with the entries of our own family that share the processor
  /// of `target` and the types of `problem`, from the nearest shape outwards,
  /// until it returns false. Each call has all the entries at one distance.
  Error
  visitNeighbours(const Target &target, const AnyProblem &problem,
                  llvm::function_ref<bool(std::vector<Trial>)> visit) const;

  /// Runs `body`, all of whose reads see one state of the file.
  Error snapshot(llvm::function_ref<Error()> body) const;

  /// Reads the whole file, and fails if any page, row or index is damaged.
  Error check() const;

private:
  struct Impl;
  explicit Database(std::unique_ptr<Impl> impl);
  std::unique_ptr<Impl> impl;
};

/// The other entries whose test vector is a problem in rocMLIR's own spelling,
/// such as a scaled GEMM. They stay where they are, so as to be exported
/// unchanged.
Expected<std::vector<Trial>> modelledOtherEntries(const Database &database);

/// The trials of a few other keys of our own family, a list for each: the same
/// problem on the same processor, then on others of its kind (GPU or host),
/// then the nearest shapes. No query scans the database.
Expected<std::vector<std::vector<Trial>>>
relatedTrials(const Database &database, const Target &target,
              const AnyProblem &problem);

} // namespace wavetune

#endif // WAVETUNE_DATABASE_DATABASE_H
