// `wavetune jit`: builds kernels for the Python package to load.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Commands.h"
#include "Inputs.h"
#include "Output.h"
#include "wavetune/Driver/KernelCache.h"

using namespace wavetune;

static Expected<Target> readTargetOrDevice(const Arguments &args) {
  if (args.has(OPT_target) && !args.has(OPT_device))
    return readTarget(args);
  WT_TRY(DeviceChoice choice, readDeviceChoice(args));
  WT_TRY(Testbed testbed, Testbed::open(choice));
  return testbed.target;
}

Error wavetune::runJit(const Arguments &args) {
  WT_TRY(ProblemList list, readProblemsToBuild(args));
  WT_TRY(Target target, readTargetOrDevice(args));
  list.fitTo(target);
  WT_TRY(KernelCache cache, KernelCache::open(target, args.value(OPT_db)));
  Failures failures;
  std::vector<Row> rows;
  for (const GemmProblem &problem : list.problems) {
    Row &row = rows.emplace_back(Row{{"problem", problem.key()}});
    Error error = list.checkEveryRow(problem, target);
    if (!error)
      error = cache.provide(problem).moveInto(row);
    if (error)
      row["reason"] = textField(failures.add(problem.key(), std::move(error)));
  }
  cache.marks.warn();
  printRows(args, {"problem", "match", "library", "reason"}, rows);
  return failures.summarize(rows.size());
}
