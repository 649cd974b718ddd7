// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "wavetune/Tuner/TrialLog.h"

#include "wavetune/Database/Related.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace wavetune;

Expected<TrialLog> TrialLog::open(StringRef path) {
  TrialLog log(path);
  if (llvm::sys::fs::exists(path)) {
    WT_TRY(log.database, Database::openForWriting(path));
    return log;
  }
  StringRef parent = llvm::sys::path::parent_path(path);
  if (!parent.empty() && !llvm::sys::fs::is_directory(parent))
    return makeError(
        "cannot create the database '{0}': there is no directory '{1}'", path,
        parent);
  return log;
}

Expected<std::vector<Trial>> TrialLog::trials(const Target &target,
                                              const GemmProblem &problem) {
  if (!database)
    return std::vector<Trial>();
  Expected<std::vector<Trial>> stored = database->trials(target, problem);
  broken = !stored;
  return stored;
}

Expected<std::vector<std::vector<Trial>>>
TrialLog::related(const Target &target, const GemmProblem &problem) {
  if (!database)
    return std::vector<std::vector<Trial>>();
  auto stored = relatedTrials(*database, target, problem);
  broken = !stored;
  return stored;
}

Error TrialLog::add(ArrayRef<Trial> trials) {
  broken = true;
  if (!database) {
    WT_TRY(database, Database::openForWriting(path));
  }
  WT_CHECK(database->add(trials));
  broken = false;
  return Error::success();
}
