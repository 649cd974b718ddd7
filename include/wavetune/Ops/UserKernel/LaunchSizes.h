// The numbers of a workload that are expressions of parameters.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_OPS_USERKERNEL_LAUNCHSIZES_H
#define WAVETUNE_OPS_USERKERNEL_LAUNCHSIZES_H

#include "wavetune/Core/Workload.h"
#include "wavetune/Ops/UserKernel/Expression.h"

#include <functional>

namespace wavetune {

struct LaunchSize {
  Expression expression;
  int64_t least, most;
  std::function<void(KernelWorkload &, int64_t)> set;
};

/// Fails if a block or a grid is too large.
Error checkExtents(const KernelWorkload &workload, int maxThreads);

/// Gives `workload` its sizes at a point, and returns why it cannot be
/// launched, or nothing. It is an `Error` if an expression has no whole number
/// as its value.
Expected<std::string> applySizes(KernelWorkload &workload,
                                 ArrayRef<LaunchSize> sizes, Levels levels,
                                 int maxThreads);

/// The buffers among its arguments and globals.
SmallVector<BufferArgument *> buffersOf(KernelWorkload &workload);

} // namespace wavetune

#endif // WAVETUNE_OPS_USERKERNEL_LAUNCHSIZES_H
