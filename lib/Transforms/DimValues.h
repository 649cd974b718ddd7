// The values of `--dim`.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_LIB_TRANSFORMS_DIMVALUES_H
#define WAVETUNE_LIB_TRANSFORMS_DIMVALUES_H

#include "GemmOperands.h"

namespace wavetune {

/// Every combination of sizes that `dims` stand for; there is at least one.
Expected<std::vector<DynamicSizes>> parseDims(ArrayRef<StringRef> dims);

} // namespace wavetune

#endif // WAVETUNE_LIB_TRANSFORMS_DIMVALUES_H
