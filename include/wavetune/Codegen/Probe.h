// The kernels that measure a device's peaks. Users need no MLIR header.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_CODEGEN_PROBE_H
#define WAVETUNE_CODEGEN_PROBE_H

#include "wavetune/Codegen/Compile.h"
#include "wavetune/Target/Probe.h"

namespace wavetune {

/// Each fills the device for a millisecond or two, or goes well past its
/// caches. Fails if kernels cannot be generated for `target`.
Expected<std::vector<Probe>> listProbes(const Target &target);

/// `probe` is one of those that `listProbes` gave for `target`. An AMD code
/// object is refused unless its instructions hold the work that is counted.
Expected<std::string> compileProbe(const Probe &probe, const Target &target,
                                   Emit emit);

} // namespace wavetune

#endif // WAVETUNE_CODEGEN_PROBE_H
