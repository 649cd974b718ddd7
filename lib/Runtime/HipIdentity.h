// Who a HIP device is, from the runtime and from its node in the KFD topology.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_LIB_RUNTIME_HIPIDENTITY_H
#define WAVETUNE_LIB_RUNTIME_HIPIDENTITY_H

#include "HipLibrary.h"
#include "wavetune/Target/Kfd.h"

namespace wavetune {

/// `nodes` are those under `sysfs`.
Expected<Identity> identifyHipDevice(const HipLibrary &hip, int index,
                                     ArrayRef<KfdNode> nodes, StringRef sysfs);

} // namespace wavetune

#endif // WAVETUNE_LIB_RUNTIME_HIPIDENTITY_H
