// Problems whose rows are known only at run time: ranges of M, and groups.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_OPS_GEMM_RANGES_H
#define WAVETUNE_OPS_GEMM_RANGES_H

#include "wavetune/Ops/Gemm/Problem.h"

namespace wavetune {

/// Buckets end at the powers of two from 4 up. This is the end of that of `m`.
int64_t bucketEnd(int64_t m);

/// The parts of a range that each get a kernel and an entry, from the smallest
/// M up. Any other problem is its own only part.
std::vector<GemmProblem> bucketsOf(const GemmProblem &problem);

/// Whether `range` computes `problem`, at its M or at each M of its range.
bool covers(const GemmProblem &range, const GemmProblem &problem);

/// The top of the range that is taken where nobody has named one.
constexpr int64_t usualMostRows = 512;

/// Gives the stored problems whose shapes are nearest to that of a problem.
using FindNearest =
    llvm::function_ref<Expected<std::vector<AnyProblem>>(const AnyProblem &)>;

/// `range` from the least to the greatest M that is stored for it, if any is.
Expected<std::optional<GemmProblem>> storedRange(const GemmProblem &range,
                                                 FindNearest nearest);

/// The buckets of `range`, with more from 1 up to it and from it up to `most`.
std::vector<GemmProblem> bucketsAround(const GemmProblem &range,
                                       int64_t most = 0);

/// The M at which a problem is timed.
SmallVector<int64_t> timedRows(const GemmProblem &problem);

/// Where the groups end when `rows` rows are timed or checked. Their sizes are
/// in the proportion 3:1:0:8:2:1:5:4, over and over.
std::vector<int32_t> spreadGroups(int64_t groups, int64_t rows);

/// Problems with a fixed M and no groups, whose mean time is about that of
/// `problem`. The last has the most rows. If the height of a tile is given,
/// groups become one batch with as many tiles.
SmallVector<GemmProblem, 1> typicalProblems(const GemmProblem &problem,
                                            int64_t tileRows = 0);

} // namespace wavetune

#endif // WAVETUNE_OPS_GEMM_RANGES_H
