// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "KernelChoice.h"

#include "Inputs.h"

#include "wavetune/Gemm/Space.h"

using namespace wavetune;

Expected<KernelChooser> KernelChooser::open(const Arguments &args) {
  WT_TRY(Target target, readTarget(args));
  KernelChooser chooser(target);
  chooser.strict = args.has(OPT_strict);
  chooser.given = args.value(OPT_params);
  if (args.has(OPT_params)) {
    WT_CHECK(asUsageError(
        parseParams(chooser.given, defaultParams(target)).takeError()));
  } else {
    WT_TRY(chooser.database, Database::openForLookups(args.value(OPT_db)));
  }
  return chooser;
}

Row KernelChooser::makeRow(const GemmProblem &problem) const {
  return Row{{"problem", problem.key()}, {"target", target.str()}};
}

Expected<GemmParams> KernelChooser::choose(const GemmProblem &problem,
                                           Row &row) const {
  if (!database) {
    WT_TRY(GemmParams params, parseParams(given, defaultParams(target)));
    row["params"] = toString(params);
    row["match"] = "given";
    WT_CHECK(checkValid(problem, params, target));
    return params;
  }
  WT_TRY(Found found, lookup(*database, target, problem));
  row["params"] = toString(found.params);
  row["match"] = toString(found.match);
  if (isMiss(found.match) && strict)
    return llvm::createStringError(found.explanation);
  if (isMiss(found.match))
    reportWarning(found.explanation);
  return found.params;
}
