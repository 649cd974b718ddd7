// The results of `wavetune bench` in the columns of rocMLIR's perfRunner.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_TOOLS_WAVETUNE_BENCHCSV_H
#define WAVETUNE_TOOLS_WAVETUNE_BENCHCSV_H

#include "Output.h"

#include "wavetune/Gemm/Problem.h"
#include "wavetune/Target/Target.h"

namespace wavetune {

/// `rows` holds the result of each of `problems`. What is not known is empty.
/// `moreFields` of each row follow the usual columns.
std::string makeBenchCsv(ArrayRef<GemmProblem> problems, ArrayRef<Row> rows,
                         const Target &target, ArrayRef<StringRef> moreFields);

} // namespace wavetune

#endif // WAVETUNE_TOOLS_WAVETUNE_BENCHCSV_H
