// `wavetune db list`.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Commands.h"
#include "DbCommon.h"
#include "Inputs.h"

#include "wavetune/Database/Database.h"

using namespace wavetune;

Error wavetune::runDbList(const Arguments &args) {
  WT_TRY(std::optional<Family> family, readFamily(args));
  std::optional<Target> target;
  if (args.has(OPT_target) || args.has(OPT_num_cu) || args.has(OPT_num_xcd)) {
    WT_TRY(target, readTarget(args));
  }
  WT_TRY(Database database, Database::openForReading(readDatabasePath(args)));
  WT_TRY(std::vector<Trial> trials,
         args.has(OPT_all) ? database.allTrials() : database.allEntries());

  std::vector<Row> rows;
  for (const Trial &trial : trials)
    if ((!family || trial.family == family) &&
        (!target || relate(*target, trial.target) <= Relation::Compatible))
      rows.push_back(trialRow(trial));
  printRows(args,
            {"target", "num_cu", "num_xcd", "problem", "tflops", "origin",
             "runtime", "params", "failure"},
            rows);
  if (rows.empty() && !args.has(OPT_json))
    llvm::errs() << "no entries\n";
  return Error::success();
}
