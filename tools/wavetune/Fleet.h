// The devices that one tuning run uses: one, or every GPU of the machine.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_TOOLS_WAVETUNE_FLEET_H
#define WAVETUNE_TOOLS_WAVETUNE_FLEET_H

#include "Testbed.h"

namespace wavetune {

struct Fleet {
  /// As `Testbed::open`, but `--device` may be `hip:all`. A GPU that cannot be
  /// used is then left out with a warning, as long as another can.
  static Expected<Fleet> open(const Arguments &args);

  /// Says on standard error which devices run the kernels.
  void announce() const;
  /// The positions in `testbeds` of the devices that are `target`.
  std::vector<size_t> devicesOf(const Target &target) const;

  /// There is at least one.
  std::vector<Testbed> testbeds;
  /// The distinct targets, in the order of their GPUs. One whose GPUs are all
  /// unusable has no testbed.
  std::vector<Target> targets;
};

} // namespace wavetune

#endif // WAVETUNE_TOOLS_WAVETUNE_FLEET_H
