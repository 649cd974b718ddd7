// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "AmdOutput.h"

#include "mlir/Dialect/LLVMIR/ROCDLDialect.h"

#include <numeric>

using namespace mlir;
using namespace wavetune;

namespace {
/// Neighbouring results of one thread.
struct Chunk {
  Int offset;
  Values sums;
};
} // namespace

/// Converts and stores `chunks`, whose loads, if C is added, overlap.
static void storeChunks(AmdEmitter &amd, Value buffer, ArrayRef<Chunk> chunks,
                        ElementType type, bool accumulate) {
  int count = int(chunks.front().sums.size());
  Values initial;
  if (accumulate)
    for (const Chunk &chunk : chunks)
      initial.push_back(amd.load(buffer, count * byteSize(type), chunk.offset));
  for (auto [index, chunk] : llvm::enumerate(chunks)) {
    Value sums = amd.emitter.gather(chunk.sums);
    if (accumulate)
      sums = amd.add(sums, amd.widen(initial[index], type, count));
    amd.store(amd.narrow(sums, type, count), buffer, chunk.offset);
  }
}

void wavetune::storeTile(AmdEmitter &amd, const AmdShape &shape,
                         const std::array<OperandLayout, 2> &layouts,
                         const TileIndex<Int> &tile, Int output,
                         ArrayRef<Value> sums) {
  Emitter &emitter = amd.emitter;
  const GemmProblem &problem = shape.problem;
  const auto &[a, b] = layouts;
  ElementType type = shape.storedType();
  int64_t bytes = byteSize(type);
  Int top = tile.m * shape.params.tileM, left = tile.n * shape.params.tileN;
  Int first =
      (tile.batch.toI64() * problem.m + top.toI64()) * problem.n + left.toI64();
  Value buffer = amd.descriptor(output + first * bytes);
  Int thread = amd.threadId();
  Int threadRow = thread.mapBits(a.resultThread),
      threadColumn = thread.mapBits(b.resultThread);
  Int threadOffset = threadRow * (problem.n * bytes) + threadColumn * bytes;

  // The columns that a thread holds, in order, with the fragment and element.
  std::map<int64_t, std::pair<int, int>> columns;
  for (int fragment = 0; fragment < shape.b.fragments; ++fragment)
    for (int element = 0; element < shape.resultElements(); ++element)
      columns[b.resultFragment(fragment) ^ b.resultElement(element)] = {
          fragment, element};
  int64_t neighbours =
      1 << llvm::countr_one(b.resultFragment.reach() | b.resultElement.reach());
  int64_t width = std::gcd(std::min(neighbours, chunkBytes / bytes), problem.n);

  // Small scheduling groups keep the temporaries few.
  constexpr size_t chunksPerGroup = 2;
  SmallVector<Chunk> group;
  auto flush = [&] {
    emitter.emit<ROCDL::SchedBarrier>(0u);
    storeChunks(amd, buffer, std::exchange(group, {}), type,
                problem.accumulate && shape.params.splitK == 1);
  };
  SmallVector<std::pair<int64_t, int>> stores;
  for (int fragment = 0; fragment < shape.a.fragments; ++fragment)
    for (int64_t column : llvm::make_first_range(columns))
      if (column % width == 0 && column < problem.n &&
          a.resultFragment(fragment) < problem.m)
        stores.emplace_back(column, fragment);
  // Row by row, each column's mask would occupy scalar registers throughout.
  constexpr int64_t affordableMasks = 8;
  bool raggedN = problem.n % shape.params.tileN != 0;
  if (raggedN && int64_t(columns.size()) > affordableMasks * width)
    llvm::sort(stores);
  for (auto [column, fragment] : stores) {
    int64_t row = a.resultFragment(fragment);
    Int offset = amd.mask(problem.m % shape.params.tileM
                              ? isBelow(threadRow + row, problem.m - top)
                              : Value(),
                          threadOffset + row * problem.n * bytes);
    offset = amd.mask(raggedN ? isBelow(threadColumn + column, problem.n - left)
                              : Value(),
                      offset);
    Chunk &chunk = group.emplace_back(Chunk{offset + column * bytes});
    for (int64_t i = 0; i < width; ++i) {
      auto [other, element] = columns.at(column + i);
      chunk.sums.push_back(emitter.slice(
          sums[fragment * shape.b.fragments + other], element, 1));
    }
    if (group.size() == chunksPerGroup)
      flush();
  }
  if (!group.empty())
    flush();
}

void wavetune::reduceSplits(AmdEmitter &amd, const AmdShape &shape, Int c,
                            Int workspace) {
  Emitter &emitter = amd.emitter;
  const GemmProblem &problem = shape.problem;
  int64_t total = problem.batch * problem.m * problem.n;
  int count = shape.reduceElements(), splits = shape.params.splitK;
  ElementType partial = shape.storedType();
  Int first = amd.blockId(0) * (int64_t(AmdShape::reduceThreads) * count);
  Int own = amd.threadId() * count;
  Value valid = isBelow(own, total - first);

  int inFlight = 8;
  while (splits % inFlight != 0)
    --inFlight;
  Int offset = amd.mask(valid, own * byteSize(partial));
  Values sum = {emitter.zero(Emitter::vectorOf(count, amd.typeOf(partial)))};
  emitter.loop(
      emitter.i32(0), emitter.i32(splits), inFlight, sum, [&](Int split) {
        for (int i = 0; i < inFlight; ++i) {
          Value buffer = amd.descriptor(
              workspace + ((split + i).toI64() * total + first.toI64()) *
                              byteSize(partial));
          sum[0] = amd.add(
              sum[0],
              amd.widen(amd.load(buffer, count * byteSize(partial), offset),
                        partial, count));
        }
      });

  Chunk chunk = {amd.mask(valid, own * byteSize(problem.cType))};
  for (int i = 0; i < count; ++i)
    chunk.sums.push_back(emitter.slice(sum[0], i, 1));
  storeChunks(amd, amd.descriptor(c + first.toI64() * byteSize(problem.cType)),
              chunk, problem.cType, problem.accumulate);
}
