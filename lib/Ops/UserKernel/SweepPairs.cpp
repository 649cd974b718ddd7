// The pairs that a sweep tries, and which stands for those that collapse.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "SweepPairs.h"

using namespace wavetune;

Expected<std::vector<WavesPerEu>>
wavetune::pairsToTry(const KernelSpec &kernel, const Processor &processor) {
  std::vector<WavesPerEu> pairs;
  for (const std::string &text : kernel.candidates) {
    Expected<WavesPerEu> pair = WavesPerEu::parse(text, processor);
    if (!pair)
      return withContext(kernel.place, pair.takeError());
    if (!llvm::is_contained(pairs, *pair))
      pairs.push_back(*pair);
  }
  return pairs.empty() && kernel.sweepsWaves ? allWavesPerEu(processor) : pairs;
}

void wavetune::addPair(SweepOutcome &outcome, WavesPerEu pair,
                       const KernelBounds &bounds, const Processor &processor) {
  auto rank = [&](WavesPerEu one) {
    return std::tuple(wavesUnderMaximum(one.max, bounds, processor) > one.max,
                      one.min, -one.max);
  };
  outcome.pairs.insert(llvm::upper_bound(outcome.pairs, pair), pair);
  if (outcome.wavesPerEu && rank(pair) < rank(*outcome.wavesPerEu))
    outcome.wavesPerEu = pair;
}

int wavetune::boundOf(const KernelSpec &kernel, int untuned) {
  return isOwnBound(untuned) ? untuned : kernel.maxThreads.value_or(untuned);
}
