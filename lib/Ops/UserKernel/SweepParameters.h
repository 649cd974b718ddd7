// Reads a spec's parameters and constraints.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_LIB_OPS_USERKERNEL_SWEEPPARAMETERS_H
#define WAVETUNE_LIB_OPS_USERKERNEL_SWEEPPARAMETERS_H

#include "Yaml.h"
#include "wavetune/Ops/UserKernel/SweepSpec.h"

namespace wavetune {

Expected<ParameterSpace> readSpace(const YamlNode &root, ParameterUse use);

/// Takes the points that cannot be launched out of the space, and tells each
/// buffer its greatest size and its least tolerance.
Error fitSpaceToLaunches(SweepSpec &spec);

} // namespace wavetune

#endif // WAVETUNE_LIB_OPS_USERKERNEL_SWEEPPARAMETERS_H
