// Which parameters work for a problem, and which look best before any is timed.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_GEMM_SPACE_H
#define WAVETUNE_GEMM_SPACE_H

#include "wavetune/Gemm/Params.h"
#include "wavetune/Gemm/Problem.h"

#include <vector>

namespace wavetune {

/// Fails, with the reason, if `target` has no kernel for the problem's types.
Error checkSupported(const GemmProblem &problem, const Target &target);

/// Fails, with the limit that is broken, unless a kernel can be built. Search,
/// lookup and lowering all rely on this one function.
Error checkValid(const GemmProblem &problem, const GemmParams &params,
                 const Target &target);

/// The cost model's time for valid parameters, in seconds. It ranks candidates
/// and is never stored or shown as a measurement.
double estimateSeconds(const GemmProblem &problem, const GemmParams &params,
                       const Target &target);

enum class SpaceSize : uint8_t { Quick, Full, Exhaustive };

StringRef toString(SpaceSize size);
Expected<SpaceSize> parseSpaceSize(StringRef text);
/// How many trials a search of this size spends on the whole space.
size_t trialBudget(SpaceSize size, const Target &target);

/// The valid candidates, most promising first. The list is deterministic, is
/// never empty, starts with the `heuristicParams`, and is a prefix of the list
/// of each larger size.
Expected<std::vector<GemmParams>> enumerateSpace(const GemmProblem &problem,
                                                 const Target &target,
                                                 SpaceSize size);

/// Up to `count` distinct valid parameters, drawn from the whole space. Half
/// are then changed at random, so that points outside it get tested too.
Expected<std::vector<GemmParams>> sampleParams(const GemmProblem &problem,
                                               const Target &target,
                                               size_t count, uint64_t seed);

/// The cost model's choice.
Expected<GemmParams> heuristicParams(const GemmProblem &problem,
                                     const Target &target);

} // namespace wavetune

#endif // WAVETUNE_GEMM_SPACE_H
