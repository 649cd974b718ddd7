// A rough model of an AMD kernel's time, good for ranking only.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Backends.h"

#include "wavetune/Target/Chip.h"
#include "wavetune/Target/Occupancy.h"

using namespace wavetune;

namespace {
// Round figures, in cycles and bytes, that are of the right order on all chips.
constexpr double clockHertz = 2e9;
constexpr double memoryLatency = 700;
constexpr double launchCycles = 6000;
constexpr double ldsBytesPerCycle = 128;
constexpr double l2BytesPerCycle = 40;
constexpr double memoryBytesPerCuCycle = 7;
constexpr double barrierCycles = 40;
} // namespace

int64_t wavetune::plannedUnits(const Target &target) {
  int cus = target.numCu().value_or(0);
  if (!cus)
    for (const Chip &chip : allChips())
      if (chip.processor == target.cpuName())
        cus = std::max(cus, chip.numCu);
  constexpr int midRangeCus = 64;
  cus = cus ? cus : midRangeCus;
  return target.processor()->isCdna() ? cus : std::max(1, cus / 2);
}

/// The cycles of one K step of `blocks` blocks that share four SIMDs.
static double stepCycles(const AmdShape &shape, int64_t blocks) {
  const AmdParams &params = shape.params;
  double waves = double(blocks) * params.wavesM * params.wavesN;
  double wavesPerEu = std::ceil(waves / eusPerBlock);
  double matrix = wavesPerEu * shape.products() * shape.cyclesPerProduct();

  double tileBytes = double(blocks) * (shape.a.tileBytes + shape.b.tileBytes);
  double readBytes = waves * shape.processor->waveSize() * shape.slices *
                     (shape.a.fragments + shape.b.fragments) *
                     shape.fragmentElements * shape.a.bytes;
  double ldsRate =
      ldsBytesPerCycle *
      (shape.processor->architecture >= Architecture::CDNA4 ? 2 : 1);
  double lds = (readBytes + tileBytes) / ldsRate * (params.swizzle ? 1 : 2);
  double addressCycles = waves * (shape.a.loads() + shape.b.loads()) *
                         shape.processor->waveSize() / 4;
  double loads = std::max(tileBytes / l2BytesPerCycle, addressCycles);

  double issue = 0;
  for (const OperandShape *operand : {&shape.a, &shape.b})
    issue += params.directToLds ? 0
                                : 4.0 * operand->writes() *
                                      (operand->transposedInRegisters ? 3 : 1);
  double exposed = issue + barrierCycles * (3 - params.ldsBuffers) / wavesPerEu;
  // What does not bound a step still overlaps it less than fully.
  double leak = params.schedule == Schedule::Interleave ? 0.10
                : params.schedule == Schedule::PingPong ? 0.11
                                                        : 0.14;
  return std::max({matrix, lds, loads, memoryLatency}) +
         leak * (matrix + lds + loads) + exposed;
}

double wavetune::estimateSeconds(const AmdShape &shape, const Target &target) {
  const Processor &processor = *shape.processor;
  const GemmProblem &problem = shape.problem;
  int64_t units = plannedUnits(target);
  int64_t perUnit =
      llvm::divideCeilSigned(shape.tiles() * shape.params.splitK, units);
  int waveSlots = eusPerBlock *
                  wavesAllowedByVgprs(processor, shape.accumulators() +
                                                     shape.workingRegisters());
  int64_t together = std::clamp<int64_t>(
      waveSlots * processor.waveSize() / shape.threads, 1,
      blocksAllowedByLds(processor, shape.ldsBytes(), shape.threads));

  auto roundCycles = [&](int64_t blocks) {
    double stored = double(blocks) * shape.params.tileM * shape.params.tileN *
                    byteSize(shape.storedType());
    return blocks ? double(shape.stepsPerSplit) * stepCycles(shape, blocks) +
                        2 * memoryLatency + stored / l2BytesPerCycle
                  : 0;
  };
  int64_t rounds = perUnit / together;
  double compute =
      double(rounds) * roundCycles(together) + roundCycles(perUnit % together);

  double bandwidth = memoryBytesPerCuCycle * double(units);
  double memory =
      double(problem.aBytes() + problem.bBytes() + problem.cBytes()) /
      bandwidth;
  double cycles = launchCycles + std::max(compute, memory) +
                  0.1 * std::min(compute, memory);
  if (shape.params.splitK > 1)
    cycles += launchCycles + 8.0 * shape.params.splitK *
                                 double(problem.batch * problem.m * problem.n) /
                                 bandwidth;
  // A 32x32 instruction does the same work for more power, and so at a lower
  // clock.
  return cycles * (shape.params.instruction == 32 ? 1.02 : 1) / clockHertz;
}
