// Trials to rows and back. The caller holds a transaction.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_LIB_DATABASE_TABLES_H
#define WAVETUNE_LIB_DATABASE_TABLES_H

#include "Sqlite.h"
#include "wavetune/Database/KernelEntry.h"
#include "wavetune/Database/OtherEntry.h"

#include <vector>

namespace wavetune {

/// Tells a trial from the others of its key, and shows damage to its row.
int64_t digestOf(const Trial &trial);

class Tables {
public:
  explicit Tables(Connection &connection) : connection(connection) {}

  /// Stores the trials that are new, and chooses their keys' entries again.
  Error insert(ArrayRef<Trial> trials);
  Error insert(ArrayRef<KernelEntry> entries);
  /// A faster `insert` for trials of one key, whose problem is spelled
  /// `problem`, with the `digestOf` each. Does nothing, and returns false, if
  /// the key is already there.
  Expected<bool> insertIfNewKey(StringRef problem, ArrayRef<Trial> trials,
                                ArrayRef<int64_t> digests);
  /// An entry that is already there stays if it is dated later, or unless
  /// `replaces`.
  Error insert(const OtherEntry &entry, bool replaces);
  /// Of two entries under one key, keeps the one that has a figure, then the
  /// later, then the faster, whichever came first.
  Error insertIfBetter(const OtherEntry &entry);

  Expected<std::vector<OtherEntry>> allOtherEntries();
  Expected<int64_t> countOtherEntries();

  Expected<std::vector<KernelEntry>> allKernelEntries(bool withTrials = true);

  Expected<std::vector<Trial>> trials(Family family, const Target &target,
                                      const AnyProblem &problem);
  Expected<std::vector<Trial>> entries(Family family, const Target &target,
                                       const AnyProblem &problem);
  Expected<std::vector<Trial>> entriesOfKeys(ArrayRef<int64_t> keyIds);
  Expected<std::vector<Trial>> trialsOfKey(int64_t keyId);
  /// Visits each key as a trial with no result, or only the one with `keyId`.
  Error forEachKey(std::optional<int64_t> keyId,
                   llvm::function_ref<void(Trial, int64_t id)> visit);
  Error forEachTrial(llvm::function_ref<Error(const Trial &)> visit);
  Expected<std::vector<Trial>> allEntries();
  Expected<std::vector<std::string>> processorsWith(Family family,
                                                    const AnyProblem &problem);

  /// Fails unless every entry and shape agrees with the trials.
  Error check();

private:
  Error forEach(const char *sql, ArrayRef<SqlValue> arguments,
                llvm::function_ref<Error(Trial &&)> visit);
  Expected<std::vector<Trial>> select(const char *sql,
                                      ArrayRef<SqlValue> arguments = {});
  Expected<std::vector<Trial>> selectEntries(const char *sql,
                                             ArrayRef<SqlValue> arguments = {});
  Expected<int64_t> makeTarget(const Target &target);
  Error insertTrial(int64_t keyId, int64_t digest, const Trial &trial);
  Expected<int64_t> makeKey(const Trial &trial);
  Error chooseEntry(int64_t keyId);
  /// Returns whether the key belongs in the index of shapes.
  Expected<bool> checkKey(int64_t keyId, std::optional<int64_t> best);

  Connection &connection;
  /// The ids of the targets met last.
  SmallVector<std::pair<Target, int64_t>, 0> recentTargets;
};

} // namespace wavetune

#endif // WAVETUNE_LIB_DATABASE_TABLES_H
