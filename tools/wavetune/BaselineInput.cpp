// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "BaselineInput.h"

#include "Inputs.h"
#include "Output.h"

using namespace wavetune;

Expected<Baseline> wavetune::loadBaseline(const Arguments &args) {
  if (args.values(OPT_baseline).size() > 1)
    return usageError("give one --baseline FILE");
  WT_TRY(SmallVector<DataType> types, readTypes(args));
  StringRef path = args.value(OPT_baseline);
  WT_TRY(Baseline baseline,
         readBaseline(path, args.has(OPT_skip_bad_rows), soleType(types)));
  constexpr size_t shown = 20;
  for (const std::string &reason : ArrayRef(baseline.leftOut).take_front(shown))
    reportWarning("left out " + reason);
  if (baseline.leftOut.size() > shown)
    reportWarning(
        llvm::formatv("left out {0} more", baseline.leftOut.size() - shown));
  if (baseline.figures.empty())
    return makeError("the baseline '{0}' holds no time of a GEMM; give the "
                     "output of a benchmark or of a tuning run",
                     path);
  return baseline;
}
