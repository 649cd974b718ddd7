// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "wavetune/Ops/Gemm/Ranges.h"

#include "llvm/ADT/Sequence.h"

using namespace wavetune;

int64_t wavetune::bucketEnd(int64_t m) {
  return std::clamp<int64_t>(int64_t(llvm::PowerOf2Ceil(m)), 4,
                             GemmProblem::maxSize);
}

std::vector<GemmProblem> wavetune::bucketsOf(const GemmProblem &problem) {
  std::vector<GemmProblem> buckets;
  if (!problem.hasRange())
    return {problem};
  for (int64_t least = problem.leastM; least <= problem.m;
       least = buckets.back().m + 1) {
    buckets.push_back(problem.at(std::min(bucketEnd(least), problem.m)));
    buckets.back().leastM = least;
  }
  return buckets;
}

bool wavetune::covers(const GemmProblem &range, const GemmProblem &problem) {
  GemmProblem narrowed = range.at(problem.m);
  narrowed.leastM = problem.leastM;
  narrowed.normalize();
  return range.hasRange() && problem.m <= range.m &&
         range.leastM <= (problem.hasRange() ? problem.leastM : problem.m) &&
         narrowed == problem;
}

static GemmProblem between(GemmProblem range, int64_t least, int64_t most) {
  range.leastM = least;
  range.m = most;
  return range;
}

Expected<std::optional<GemmProblem>>
wavetune::storedRange(const GemmProblem &range, FindNearest nearest) {
  const GemmProblem widest = between(range, 1, 1 << 17);
  int64_t least = widest.m, most = 0;
  for (const GemmProblem &bucket : bucketsOf(widest)) {
    WT_TRY(std::vector<AnyProblem> stored, nearest(bucket));
    for (const AnyProblem &each : stored) {
      if (const GemmProblem &gemm = *asGemm(each); covers(widest, gemm)) {
        least = std::min(least, gemm.leastM);
        most = std::max(most, gemm.m);
      }
    }
  }
  return most ? std::optional(between(range, least, most)) : std::nullopt;
}

std::vector<GemmProblem> wavetune::bucketsAround(const GemmProblem &range,
                                                 int64_t most) {
  std::vector<GemmProblem> buckets;
  for (const GemmProblem &part : {between(range, 1, range.leastM - 1), range,
                                  between(range, range.m + 1, most)})
    llvm::append_range(buckets, bucketsOf(part));
  return buckets;
}

SmallVector<int64_t> wavetune::timedRows(const GemmProblem &problem) {
  if (!problem.hasRange())
    return {problem.m};
  int64_t width = problem.m - problem.leastM;
  if (width < 4)
    return llvm::to_vector(llvm::seq_inclusive(problem.leastM, problem.m));
  // Odd sizes show what a ragged tile costs.
  return {(problem.leastM + width / 9) | 1,
          (problem.leastM + width * 5 / 9) | 1, problem.m};
}

std::vector<int32_t> wavetune::spreadGroups(int64_t groups, int64_t rows) {
  constexpr int shares[] = {3, 1, 0, 8, 2, 1, 5, 4};
  std::vector<int32_t> ends;
  int32_t total = 0;
  for (int64_t group = 0; group < groups; ++group)
    ends.push_back(total += shares[group % std::size(shares)]);
  for (int32_t &end : ends)
    end = int32_t(rows * end / total);
  return ends;
}

SmallVector<GemmProblem, 1>
wavetune::typicalProblems(const GemmProblem &problem, int64_t tileRows) {
  SmallVector<GemmProblem, 1> typical;
  auto add = [&](int64_t batch, int64_t rows) {
    GemmProblem &one = typical.emplace_back(problem);
    one.leastM = one.groups = 0;
    one.batch = batch;
    one.m = rows;
  };
  SmallVector<int64_t> timed = timedRows(problem);
  if (!problem.groups) {
    for (int64_t rows : timed)
      add(problem.batch, rows);
    return typical;
  }
  std::vector<int64_t> sizes;
  int64_t start = 0;
  for (int32_t end : spreadGroups(problem.groups, timed[timed.size() / 2]))
    if (int64_t size = end - std::exchange(start, end))
      sizes.push_back(size);
  if (tileRows) {
    int64_t tiles = 0;
    for (int64_t size : sizes)
      tiles += llvm::divideCeilSigned(size, tileRows);
    auto each = int64_t(llvm::divideNearest(tiles, sizes.size()));
    int64_t batch = llvm::divideCeilSigned(tiles, each);
    add(batch,
        std::clamp(start / batch, (each - 1) * tileRows + 1, each * tileRows));
    return typical;
  }
  llvm::sort(sizes);
  for (size_t part : {1, 4, 7})
    add(int64_t(sizes.size()), sizes[sizes.size() * part / 8]);
  return typical;
}
