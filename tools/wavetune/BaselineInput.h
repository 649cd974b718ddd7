// The file of `--baseline`, as every command reads it.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_TOOLS_WAVETUNE_BASELINEINPUT_H
#define WAVETUNE_TOOLS_WAVETUNE_BASELINEINPUT_H

#include "Arguments.h"

#include "wavetune/Report/Baseline.h"

namespace wavetune {

/// Warns of the results that are left out, and fails if none remains.
Expected<Baseline> loadBaseline(const Arguments &args);

} // namespace wavetune

#endif // WAVETUNE_TOOLS_WAVETUNE_BASELINEINPUT_H
