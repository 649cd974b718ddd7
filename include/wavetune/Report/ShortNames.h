// Problems and parameters as people read them.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_REPORT_SHORTNAMES_H
#define WAVETUNE_REPORT_SHORTNAMES_H

#include "wavetune/Ops/Gemm/Problem.h"

namespace wavetune {

/// Such as `f16→f32 NT 12×(384×384×64) +bias`.
std::string shortName(const GemmProblem &problem);

/// The same for a key. Any other text stays as it is.
std::string shortProblem(StringRef key);

/// The tile, and what differs from the defaults: `128×64×32 split_k=4`. Text
/// that is not wavetune's parameters stays as it is.
std::string shortParams(StringRef text);

} // namespace wavetune

#endif // WAVETUNE_REPORT_SHORTNAMES_H
