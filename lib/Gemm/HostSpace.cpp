// Validity, cost and candidates of host kernels.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Backends.h"

#include "wavetune/Gemm/HostShape.h"

#include <set>

using namespace wavetune;
using llvm::divideCeilSigned;

/// Beside its sums, a tile holds one operand's vectors and one of the other's.
static int registersNeeded(int rows, int vectors) {
  return rows * vectors + std::min(rows, vectors) + 1;
}

bool wavetune::isValid(const GemmProblem &problem, const HostParams &params,
                       const HostIsa &isa, Verdict verdict) {
  using Range = std::tuple<const char *, int, int>;
  for (auto [name, value, limit] :
       {Range("rows", params.rows, 32), Range("vectors", params.vectors, 32),
        Range("block_k", params.blockK, 8192),
        Range("block_n", params.blockN, 8192),
        Range("unroll", params.unroll, 16)})
    if (value < 1 || value > limit)
      return verdict.refuse("{0} must be from 1 to {1}, not {2}", name, limit,
                            value);
  if (int needed = registersNeeded(params.rows, params.vectors);
      needed > isa.registers)
    return verdict.refuse("a tile of {0} x {1} vectors needs {2} registers, "
                          "past the limit of {3} with {4}",
                          params.rows, params.vectors, needed, isa.registers,
                          isa.name);
  HostShape shape(problem, params, isa);
  if (params.axis == VectorAxis::K &&
      (shape.aStrideK != 1 || shape.bStrideK != 1 || params.packA ||
       params.packB))
    return verdict.refuse(
        "axis=k needs A and B dense along K, with pack_a=0 and pack_b=0");
  if (params.axis == VectorAxis::N && shape.bStrideN != 1 && !params.packB)
    return verdict.refuse("axis=n needs pack_b=1 when B is transposed");
  return true;
}

namespace {
// Round figures, in cycles and bytes, for a current x86 core.
constexpr double clockHertz = 3e9;
constexpr double fmaLatency = 4;
constexpr double l2Bytes = 1 << 20;
constexpr double l2BytesPerCycle = 32;
constexpr double farBytesPerCycle = 5;
constexpr double tileOverhead = 25;
} // namespace

/// The cycles for one step of K of a tile, with two FMA and two load ports.
static double tileStepCycles(int64_t rows, int64_t vectors,
                             double bytesFromL2) {
  auto fmas = double(rows * vectors), loads = double(rows + vectors);
  return std::max(
             {fmas / 2, loads / 2, fmaLatency, bytesFromL2 / l2BytesPerCycle}) +
         0.04 * loads;
}

/// Sums `cost(extent)` over the whole and the ragged tiles of `size`.
template <typename Cost>
static double overTiles(int64_t size, int64_t tile, Cost cost) {
  int64_t whole = size / tile;
  return double(whole) * cost(tile) + (size % tile ? cost(size % tile) : 0);
}

static double dotProductCycles(const HostShape &shape) {
  const GemmProblem &problem = shape.problem;
  return overTiles(problem.m, shape.tileM, [&](int64_t rows) {
    return overTiles(problem.n, shape.tileN, [&](int64_t columns) {
      double step = tileStepCycles(
          rows, columns, double(4 * shape.lanes * (rows + columns)) / 2);
      return double(divideCeilSigned(problem.k, shape.lanes)) * step +
             6.0 * double(rows * columns) + tileOverhead;
    });
  });
}

static double outerProductCycles(const HostShape &shape) {
  const GemmProblem &problem = shape.problem;
  const HostParams &params = shape.params;
  auto kBlocks = double(divideCeilSigned(problem.k, shape.blockK));
  auto nBlocks = double(divideCeilSigned(problem.n, shape.blockN));
  double cycles = overTiles(problem.m, shape.tileM, [&](int64_t rows) {
    return overTiles(problem.n, shape.tileN, [&](int64_t columns) {
      int64_t vectors = divideCeilSigned(columns, shape.lanes);
      return double(problem.k) *
                 tileStepCycles(rows, vectors,
                                double(4 * shape.lanes * vectors)) +
             kBlocks * (tileOverhead + 2.0 * double(rows * vectors));
    });
  });

  double aBytes = 4.0 * double(problem.m * problem.k),
         bBytes = 4.0 * double(problem.k * problem.n),
         cBytes = 4.0 * double(problem.m * problem.n);
  double blockBytes = 4.0 * double(shape.blockK * shape.blockN);
  bool reusesB = problem.m > shape.tileM;
  if (reusesB && blockBytes > 0.55 * l2Bytes)
    cycles *= 1 + 0.3 * (blockBytes / l2Bytes - 0.55);
  if (params.packB)
    cycles += bBytes / (shape.bStrideN == 1 ? 16 : 8);
  else if (problem.n > 2 * shape.tileN)
    // Prefetchers follow only so many rows, and rows compete for cache sets.
    cycles *= shape.blockK <= 32 ? 1.05 : 1.5;
  else if (problem.n % shape.lanes != 0)
    cycles *= 1.15;
  if (params.packA)
    cycles += nBlocks * aBytes / 16;
  else if (shape.aStrideK != 1)
    cycles *= 1.1;
  else if (shape.tileM > 6 && problem.k % 512 == 0)
    cycles *= shape.tileM > 8 ? 1.3 : 1.03;

  double hidden = params.prefetch ? 0.3 : 0.6;
  if (aBytes + bBytes + cBytes > l2Bytes)
    cycles +=
        hidden *
        (nBlocks * aBytes + (cBytes > l2Bytes / 2 ? kBlocks : 1) * cBytes) /
        farBytesPerCycle;
  return cycles * (params.prefetch ? 1.005 : 1) * (1 + 0.02 / params.unroll);
}

double wavetune::estimateSeconds(const GemmProblem &problem,
                                 const HostParams &params, const HostIsa &isa) {
  HostShape shape(problem, params, isa);
  double cycles = params.axis == VectorAxis::K ? dotProductCycles(shape)
                                               : outerProductCycles(shape);
  double bBytes = 4.0 * double(problem.k * problem.n);
  if (bBytes > l2Bytes)
    cycles += 0.5 * bBytes / farBytesPerCycle;
  return double(problem.batch) * cycles / clockHertz;
}

/// For each limit, the block size, a multiple of `unit`, that cuts `size` into
/// the fewest and most even parts.
static SmallVector<int> evenBlocks(int64_t size, int64_t unit,
                                   ArrayRef<int> limits) {
  SmallVector<int> blocks;
  int64_t units = divideCeilSigned(size, unit);
  for (int limit : limits) {
    int64_t parts = divideCeilSigned(units, std::max<int64_t>(1, limit / unit));
    int block = int(divideCeilSigned(units, parts) * unit);
    if (!llvm::is_contained(blocks, block))
      blocks.push_back(block);
  }
  return blocks;
}

/// Register tiles that are as tall as registers allow, or that divide M evenly.
static std::set<std::pair<int, int>> registerTiles(int64_t m, int64_t widest,
                                                   const HostIsa &isa) {
  std::set<std::pair<int, int>> tiles;
  for (int vectors = 1; vectors <= std::min<int64_t>(widest, 8); ++vectors) {
    int rows = 16;
    while (registersNeeded(rows, vectors) > isa.registers)
      --rows;
    for (int even : evenBlocks(m, 1, {rows, std::max(1, rows - 1)}))
      tiles.emplace(even, vectors);
  }
  return tiles;
}

std::vector<Ranked> wavetune::listHostCandidates(const GemmProblem &problem,
                                                 const HostIsa &isa,
                                                 Breadth breadth) {
  bool all = breadth == Breadth::All;
  std::vector<Ranked> candidates;
  auto add = [&](const HostParams &params) {
    int64_t family =
        ((params.rows * 64 + params.vectors) * 2 + params.packB) * 2 +
        int(params.axis);
    if (isValid(problem, params, isa, Verdict()))
      candidates.push_back(
          {params, estimateSeconds(problem, params, isa), family});
  };

  for (auto [rows, columns] : registerTiles(problem.m, problem.n, isa))
    for (int unroll : {1, 2})
      add({.axis = VectorAxis::K,
           .rows = rows,
           .vectors = columns,
           .packB = false,
           .unroll = unroll});

  static constexpr int kLimits[] = {384, 16,  8,   32,  128,
                                    192, 256, 512, 768, 1024};
  static constexpr int nLimits[] = {384, 4096, 128, 192, 256, 512, 768, 1024};
  size_t count = all ? SIZE_MAX : 2;
  for (auto [rows, vectors] :
       registerTiles(problem.m, divideCeilSigned(problem.n, isa.lanes), isa)) {
    for (int blockK :
         evenBlocks(problem.k, 8, ArrayRef(kLimits).take_front(count))) {
      for (int blockN : evenBlocks(problem.n, int64_t(vectors) * isa.lanes,
                                   ArrayRef(nLimits).take_front(count))) {
        for (int choice = 0; choice < (all ? 16 : 2); ++choice)
          add({.rows = rows,
               .vectors = vectors,
               .blockK = blockK,
               .blockN = blockN,
               .packA = bool(choice & 2) != problem.transA,
               .packB = !(choice & 1),
               .unroll = choice & 8 ? 2 : 4,
               .prefetch = !(choice & 4)});
      }
    }
  }
  return candidates;
}
