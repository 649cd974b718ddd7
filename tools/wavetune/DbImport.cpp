// `wavetune db import`.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Commands.h"
#include "DbCommon.h"
#include "Inputs.h"

#include "wavetune/Database/Database.h"
#include "wavetune/Database/JsonLines.h"

using namespace wavetune;

Error wavetune::runDbImport(const Arguments &args) {
  // All is read first, so that a bad line neither makes nor changes a database.
  std::vector<Trial> trials;
  std::vector<KernelEntry> kernels;
  for (const std::string &file : args.operands()) {
    WT_TRY(Records more, readJsonLines(file));
    llvm::move(more.trials, std::back_inserter(trials));
    llvm::move(more.kernels, std::back_inserter(kernels));
  }
  std::string path = readDatabasePath(args);
  WT_TRY(Database database, Database::openForWriting(path));
  WT_CHECK(database.add(trials, kernels));
  WT_TRY(std::vector<KernelEntry> current, currentKernelEntries(database));
  WT_TRY(int64_t stored, database.countTrials());
  warnOfUnusable(trials);

  Row row{{"database", textField(path)},
          {"read", trials.size() + kernels.size()},
          {"trials", stored},
          {"kernels", current.size()}};
  printRows(args, {"database", "read", "trials", "kernels"}, row);
  return Error::success();
}
