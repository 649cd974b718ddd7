// `wavetune device --measure` and `--arch-json`.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_TOOLS_WAVETUNE_MEASURE_H
#define WAVETUNE_TOOLS_WAVETUNE_MEASURE_H

#include "Output.h"
#include "wavetune/Runtime/Runner.h"

namespace wavetune {

/// `--arch-json` implies `--measure`.
inline bool wantsPeaks(const Arguments &args) {
  return args.has(OPT_measure) || args.has(OPT_arch_json);
}

/// Measures the runner's device, whose file stem is `name`, and writes the file
/// that `--arch-json` asks for. Adds the figures to `row`, and returns the
/// fields that it added, in the order in which they are shown.
Expected<std::vector<std::string>>
addPeaks(const Arguments &args, Runner &runner, StringRef name, Row &row);

/// Prints those `fields` of `row` one below the other, as they are too many for
/// columns. Does nothing with `--json`, where the row has shown them.
void printPeaks(const Arguments &args, const Row &row,
                ArrayRef<std::string> fields);

} // namespace wavetune

#endif // WAVETUNE_TOOLS_WAVETUNE_MEASURE_H
