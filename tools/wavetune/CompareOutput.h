// The rows, the CSV file and the summary of `compare`.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_TOOLS_WAVETUNE_COMPAREOUTPUT_H
#define WAVETUNE_TOOLS_WAVETUNE_COMPAREOUTPUT_H

#include "Arguments.h"
#include "wavetune/Report/Comparison.h"

namespace wavetune {

/// Prints `rows` and their summary, and writes the file that `-o` names.
Error showComparisons(const Arguments &args, ArrayRef<Comparison> rows);

} // namespace wavetune

#endif // WAVETUNE_TOOLS_WAVETUNE_COMPAREOUTPUT_H
