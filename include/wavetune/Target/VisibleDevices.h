// The environment variables that hide and reorder GPUs.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_TARGET_VISIBLEDEVICES_H
#define WAVETUNE_TARGET_VISIBLEDEVICES_H

#include "wavetune/Target/Identity.h"

namespace wavetune {

/// Those of `gpus`, which are in the driver's order, that the environment
/// leaves visible, in the order that it asks for. An entry that names no GPU
/// ends its list, as it does in ROCm, and adds to `warnings`.
std::vector<GpuFacts> selectVisible(std::vector<GpuFacts> gpus,
                                    std::vector<std::string> &warnings);

} // namespace wavetune

#endif // WAVETUNE_TARGET_VISIBLEDEVICES_H
