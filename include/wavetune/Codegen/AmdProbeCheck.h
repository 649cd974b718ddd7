// Shows that an AMD probe's final instructions do the work that is counted.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_CODEGEN_AMDPROBECHECK_H
#define WAVETUNE_CODEGEN_AMDPROBECHECK_H

#include "wavetune/Target/Probe.h"
#include "wavetune/Target/Processor.h"

#include "wavetune/Support/Error.h"

namespace wavetune {

/// Fails if the kernel spills, if its loop does more or less than `probe.work`,
/// or if other instructions there would slow the arithmetic down.
Error checkProbeHoldsWork(StringRef codeObject, const Probe &probe,
                          const Processor &processor);

} // namespace wavetune

#endif // WAVETUNE_CODEGEN_AMDPROBECHECK_H
