// `wavetune bench`.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Commands.h"
#include "Inputs.h"
#include "Output.h"
#include "RunnerFlags.h"
#include "wavetune/Driver/BenchRun.h"

using namespace wavetune;

Error wavetune::runBench(const Arguments &args) {
  WT_CHECK(checkRunnerFlags(args));
  WT_CHECK(checkOneStandardOutput(args));
  StringRef tuningFile = args.value(OPT_tuning_db);
  if (!tuningFile.empty() && !llvm::sys::fs::exists(tuningFile))
    return makeError("the tuning file '{0}' does not exist; make it with "
                     "'wavetune tune -o {0}'",
                     tuningFile);
  WT_CHECK(checkNotOutput(args, tuningFile));
  WT_CHECK(checkNotOutput(args, args.value(OPT_arch_json)));
  WT_TRY(ProblemList list, readProblems(args));
  WT_CHECK(checkOutputFile(args));
  WT_TRY(DeviceChoice choice, readDeviceChoice(args));
  WT_TRY(Testbed testbed, Testbed::open(choice));
  list.fitTo(testbed.target);
  ArrayRef<GemmProblem> problems = list.problems;
  WT_TRY(Database database, Database::openForReading(args.value(
                                OPT_tuning_db, readDatabasePath(args))));

  testbed.announce();
  std::optional<BenchRoofline> roofline;
  if (args.has(OPT_arch_json)) {
    WT_TRY(roofline, BenchRoofline::open(args.value(OPT_arch_json), testbed));
    // A directory stands for one of its files.
    WT_CHECK(checkNotOutput(args, roofline->path));
  }
  auto show = [&](ArrayRef<Row> rows) -> Error {
    if (args.value(OPT_output) != "-")
      printTimedRows(args, testbed.target,
                     {"problem", "match", "tflops", "us", "spread",
                      "roofline_percent", "bound", "note", "stale"},
                     rows);
    if (!args.has(OPT_output))
      return Error::success();
    return writeFile(args.value(OPT_output),
                     makeBenchCsv(problems.take_front(rows.size()), rows,
                                  testbed.target,
                                  roofline ? ArrayRef(rooflineFields)
                                           : ArrayRef<StringRef>()));
  };
  return BenchRun{testbed, database, tuningFile, args.has(OPT_strict), roofline}
      .run(list, show);
}
