// `wavetune db list`.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Commands.h"
#include "Inputs.h"

#include "Output.h"

using namespace wavetune;

static bool fits(const std::optional<Target> &asked, const Target &stored) {
  return !asked || relate(*asked, stored) <= Relation::Compatible;
}

static Row marked(Row row, bool stale) {
  row["stale"] = stale;
  return row;
}

Error wavetune::runDbList(const Arguments &args) {
  WT_TRY(std::optional<Family> family, readFamily(args));
  WT_TRY(std::optional<Target> target, readTargetIfGiven(args));
  if (family && args.has(OPT_kernels))
    return usageError("kernels have no family; drop --family or --kernels");
  WT_TRY(Database database, Database::openForReading(readDatabasePath(args)));
  bool all = args.has(OPT_all);

  SmallVector<StringRef> columns = {"target",  "num_cu", "num_xcd", "problem",
                                    "tflops",  "origin", "runtime", "params",
                                    "failure", "stale"};
  RowStream rows(args, columns);
  bool isNarrow = !showsEverything(args);
  std::optional<Target> last;
  if (!args.has(OPT_kernels)) {
    WT_CHECK(database.list(
        all ? Database::Listed::Trials : Database::Listed::Entries,
        [&](const Trial &trial) -> Error {
          if ((family && trial.family != family) || !fits(target, trial.target))
            return Error::success();
          // In a table of its own, a target takes no room.
          if (isNarrow && std::exchange(last, trial.target) != trial.target)
            rows.startTable(columns);
          rows.add(marked(trialRow(trial), !whyStale(trial).empty()));
          return Error::success();
        }));
    WT_TRY(std::vector<OtherEntry> others, database.allOtherEntries());
    for (const OtherEntry &entry : others)
      if (family != Family::Wavetune && fits(target, entry.target))
        rows.add(marked(otherRow(entry), false));
  }
  if (!family) {
    columns.assign(kernelColumns());
    columns.push_back("stale");
    rows.startTable(columns);
    WT_TRY(auto entries,
           all ? database.allKernelEntries() : currentKernelEntries(database));
    for (const KernelEntry &entry : entries)
      if (fits(target, entry.target))
        rows.add(marked(kernelRow(entry), !whyStale(entry).empty()));
  }
  rows.finish();
  if (!rows.hasPrinted && !args.has(OPT_json))
    llvm::errs() << "no entries\n";
  return Error::success();
}
