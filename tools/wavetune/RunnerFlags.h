// The flags of rocMLIR's tuningRunner.py and perfRunner.py that we only check.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_TOOLS_WAVETUNE_RUNNERFLAGS_H
#define WAVETUNE_TOOLS_WAVETUNE_RUNNERFLAGS_H

#include "Arguments.h"

namespace wavetune {

/// Why we cannot honour `flag`, and what to do; empty if it is not theirs.
StringRef whyRefused(StringRef flag);

/// Refuses other operations than GEMMs, and warns of flags with no effect.
Error checkRunnerFlags(const Arguments &args);

} // namespace wavetune

#endif // WAVETUNE_TOOLS_WAVETUNE_RUNNERFLAGS_H
