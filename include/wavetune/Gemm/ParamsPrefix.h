// What marks parameters as ours.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_GEMM_PARAMSPREFIX_H
#define WAVETUNE_GEMM_PARAMSPREFIX_H

#include "llvm/ADT/StringRef.h"

namespace wavetune {

/// Tells our parameters from a `perfConfig`, wherever either may stand.
constexpr llvm::StringLiteral ownParamsPrefix = "wt1:";

} // namespace wavetune

#endif // WAVETUNE_GEMM_PARAMSPREFIX_H
