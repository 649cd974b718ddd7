// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "wavetune/Gemm/AmdSchedule.h"

#include <set>

using namespace wavetune;

namespace {
/// Where the phases of an interleaved step lie, counted in product events.
struct Windows {
  explicit Windows(const AmdShape &shape);

  /// How long before its first use a fragment is read.
  int lookahead;
  /// How many fragments are read together, to share one wait.
  int batch;
  /// LDS is written from `writesBegin` up to the barrier at `writesEnd`.
  int writesBegin;
  int writesEnd;
};
} // namespace

/// The fragments of the operand that has fewer stay in registers for a whole
/// slice, while those of the other stream past them.
static int residentFragments(const AmdShape &shape) {
  return std::min(shape.a.fragments, shape.b.fragments);
}

/// A matrix instruction is an event, and so is a product's whole run of FMAs.
static int eventsPerProduct(const AmdShape &shape) {
  return shape.instruction ? shape.instructionsPerProduct() : 1;
}

Windows::Windows(const AmdShape &shape) {
  // RDNA runs enough waves to hide LDS latency, and has no registers to spare.
  constexpr int ldsLatency = 64;
  bool readsEarly = shape.processor->isCdna() && shape.instruction;
  int parts = eventsPerProduct(shape);
  lookahead =
      parts *
      std::min(readsEarly
                   ? int(llvm::divideCeil(ldsLatency, shape.cyclesPerProduct()))
                   : 1,
               shape.products() / 2);
  batch = !readsEarly ? 1 : shape.accumulators() <= 32 ? 3 : 2;
  writesEnd = parts * shape.products() - lookahead;
  // A single buffer is written while the last products run from registers.
  int length = std::min(
      shape.a.writes() + shape.b.writes() + shape.a.runs() + shape.b.runs(),
      (readsEarly ? 3 : 1) * parts * residentFragments(shape));
  writesBegin =
      shape.params.ldsBuffers == 1 ? std::max(0, writesEnd - length) : 0;
}

int wavetune::liveFragments(const AmdShape &shape) {
  if (shape.params.schedule == Schedule::PingPong)
    return shape.a.fragments + shape.b.fragments;
  Windows windows(shape);
  int resident = residentFragments(shape), parts = eventsPerProduct(shape);
  int ahead = windows.lookahead / parts, span = ahead;
  if (shape.params.ldsBuffers == 1)
    span +=
        ahead +
        int(llvm::divideCeil(windows.writesEnd - windows.writesBegin, parts));
  int slicesInSpan =
      int(llvm::divideCeil(span, shape.a.fragments * shape.b.fragments));
  return resident * std::max(1, slicesInSpan) +
         std::max(1, int(llvm::divideCeil(span, resident))) + ahead +
         windows.batch - 1;
}

static std::vector<Event> listProducts(const AmdShape &shape) {
  std::vector<Event> products;
  int resident = residentFragments(shape);
  bool streamA = shape.b.fragments == resident;
  for (int slice = 0; slice < shape.slices; ++slice)
    for (int i = 0; i < shape.a.fragments * shape.b.fragments; ++i)
      for (int part = 0; part < eventsPerProduct(shape); ++part)
        products.push_back({.kind = Event::Product,
                            .slice = slice,
                            .index = streamA ? i / resident : i % resident,
                            .other = streamA ? i % resident : i / resident,
                            .part = part});
  return products;
}

/// Each fragment's read, with the number of the product that first needs it.
static std::vector<std::pair<Event, int>> listReads(ArrayRef<Event> products) {
  std::vector<std::pair<Event, int>> reads;
  std::set<std::tuple<int, int, int>> seen;
  for (auto [position, product] : llvm::enumerate(products))
    for (auto [operand, index] :
         {std::pair(0, product.index), std::pair(1, product.other)})
      if (seen.emplace(operand, product.slice, index).second)
        reads.emplace_back(Event{Event::Read, operand, product.slice, index},
                           position);
  return reads;
}

/// Within a batch, what is needed first is read last. LDS answers in order, so
/// the wait for it serves the whole batch.
static void batchReads(llvm::MutableArrayRef<std::pair<Event, int>> reads,
                       size_t size) {
  for (; !reads.empty();
       reads = reads.drop_front(std::min(size, reads.size()))) {
    auto batch = reads.take_front(size);
    for (auto &read : batch)
      read.second = batch.front().second;
    std::reverse(batch.begin(), batch.end());
  }
}

/// The writes, followed by the loads that refill the registers that they free.
/// Runs go at least in pairs, the later load's first, to share a wait likewise.
static std::vector<Event> listStaging(const AmdShape &shape) {
  std::vector<Event> events;
  for (auto [operand, part] :
       {std::pair(0, &shape.a), std::pair(1, &shape.b)}) {
    int groups = part->runsPerGroup == 1 ? std::min(part->groups, 2) : 1;
    for (int first = 0; first < part->groups; first += groups) {
      for (int i = groups * part->writesPerGroup() - 1;
           i >= 0 && !shape.params.directToLds; --i)
        events.push_back({.kind = Event::Write,
                          .operand = operand,
                          .index = first * part->writesPerGroup() + i});
      for (int i = 0; i < groups * part->runsPerGroup; ++i)
        events.push_back({.kind = Event::Load,
                          .operand = operand,
                          .index = first * part->runsPerGroup + i});
    }
  }
  return events;
}

static std::vector<Event> scheduleInterleaved(const AmdShape &shape) {
  std::vector<Event> products = listProducts(shape);
  int count = int(products.size());
  Windows windows(shape);
  bool oneBuffer = shape.params.ldsBuffers == 1;
  // `before[i]` goes ahead of product i, in the order of insertion.
  std::vector<std::vector<Event>> before(count + 1);

  auto reads = listReads(products);
  batchReads(reads, windows.batch);
  int lastRead =
      oneBuffer ? std::max(0, windows.writesBegin - windows.lookahead) : count;
  for (auto [read, firstUse] : reads)
    if (firstUse >= windows.lookahead)
      before[std::min(firstUse - windows.lookahead, lastRead)].push_back(read);
  if (oneBuffer)
    before[windows.writesBegin].push_back({Event::Barrier});

  std::vector<Event> staging = listStaging(shape);
  auto spread = [&](int begin, int end) {
    for (auto [i, event] : llvm::enumerate(staging))
      before[begin + i * (end - begin) / staging.size()].push_back(event);
  };
  if (!shape.params.directToLds)
    spread(windows.writesBegin, windows.writesEnd);
  llvm::append_values(before[windows.writesEnd], Event{Event::Barrier},
                      Event{Event::Swap});

  for (auto [read, firstUse] : reads) {
    read.kind = Event::ReadAhead;
    if (firstUse < windows.lookahead)
      before[windows.writesEnd + firstUse].push_back(read);
  }
  // Direct loads refill the buffer that the barrier has just freed, which puts
  // them a whole step ahead of the next one.
  if (shape.params.directToLds)
    spread(windows.writesEnd, count);

  std::vector<Event> events;
  bool pinned = shape.params.schedule == Schedule::Interleave;
  for (int i = 0; i <= count; ++i) {
    if (pinned && !before[i].empty())
      events.push_back({Event::Fence});
    llvm::append_range(events, before[i]);
    if (pinned && !before[i].empty())
      events.push_back({Event::Fence});
    if (i < count)
      events.push_back(products[i]);
  }
  return events;
}

/// Memory and matrix clusters alternate, with a barrier after each. Half of the
/// waves run one barrier behind, so each SIMD has a wave in each kind.
static std::vector<Event> schedulePingPong(const AmdShape &shape) {
  std::vector<Event> events;
  auto endCluster = [&] {
    llvm::append_values(events, Event{Event::Fence}, Event{Event::Barrier},
                        Event{Event::Fence});
  };
  auto multiply = [&](ArrayRef<Event> products) {
    events.push_back({.kind = Event::Priority, .index = 1});
    llvm::append_range(events, products);
    llvm::append_values(events, Event{Event::Fence}, Event{Event::Priority});
    endCluster();
  };

  std::vector<Event> products = listProducts(shape);
  size_t perSlice = products.size() / shape.slices;
  bool oneBuffer = shape.params.ldsBuffers == 1;
  for (int slice = 0; slice < shape.slices; ++slice) {
    ArrayRef<Event> rest = ArrayRef(products).slice(slice * perSlice, perSlice);
    llvm::append_range(events, llvm::make_first_range(listReads(rest)));
    if (!oneBuffer && slice == 0)
      llvm::append_range(events, listStaging(shape));
    endCluster();
    // A single buffer is free only once the later half has read it too.
    if (oneBuffer && slice == shape.slices - 1) {
      multiply(rest.take_front(perSlice / 2));
      rest = rest.drop_front(perSlice / 2);
      llvm::append_range(events, listStaging(shape));
      endCluster();
    }
    multiply(rest);
  }
  events.push_back({Event::Swap});
  return events;
}

std::vector<Event> wavetune::scheduleStep(const AmdShape &shape) {
  return shape.params.schedule == Schedule::PingPong
             ? schedulePingPong(shape)
             : scheduleInterleaved(shape);
}
