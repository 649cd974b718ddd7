// The kernels that measure a device's peaks. Users need no MLIR header.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_CODEGEN_PROBE_H
#define WAVETUNE_CODEGEN_PROBE_H

#include "wavetune/Codegen/Compile.h"
#include "wavetune/Target/Probe.h"

namespace wavetune {

enum class ProbeSize : uint8_t {
  /// Fills the device for about a millisecond, or goes well past its caches.
  Full,
  /// The same kernel with little work, for the emulator.
  Small,
};

/// Fails if kernels cannot be generated for `target`.
Expected<std::vector<Probe>> listProbes(const Target &target,
                                        ProbeSize size = ProbeSize::Full);

/// `probe` is one of those that `listProbes` gave for `target`.
Expected<std::string> compileProbe(const Probe &probe, const Target &target,
                                   Emit emit);

} // namespace wavetune

#endif // WAVETUNE_CODEGEN_PROBE_H
