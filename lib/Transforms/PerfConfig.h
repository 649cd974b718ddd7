// Gives each `rock.gemm` the `perf_config` that was imported for it.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_LIB_TRANSFORMS_PERFCONFIG_H
#define WAVETUNE_LIB_TRANSFORMS_PERFCONFIG_H

#include "PassContext.h"

namespace wavetune {

/// Reports misses, and the ops that are left as they are.
mlir::LogicalResult attachPerfConfigs(mlir::ModuleOp module,
                                      PassContext &context);

} // namespace wavetune

#endif // WAVETUNE_LIB_TRANSFORMS_PERFCONFIG_H
