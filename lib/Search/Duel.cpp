// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Duel.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"

#include <algorithm>
#include <cmath>

using namespace wavetune;

/// Looks before the last are many, so each has to be surer.
constexpr double earlyGainZ = 2.9, lastGainZ = 2.2, earlyHarmlessZ = 2.4;
constexpr double hopelessZ = 2;
constexpr int fewestRounds = 4;
/// At this many, rounds merge in pairs and visits double, to save rebuilds.
constexpr int mostRounds = 24;
/// Below this, a gain is not worth an entry, however steady the clock.
constexpr double smallestGain = 0.001;
/// A gain this large is pursued through any noise.
constexpr double largeGain = 0.025;

static double mean(llvm::ArrayRef<double> values) {
  return llvm::sum_of(values) / static_cast<double>(values.size());
}

double Estimate::margin(double z) const {
  // Wallace's approximation of Student's quantile.
  double df = degreesOfFreedom, scaled = z * (8 * df + 3) / (8 * df + 1);
  return standardError * std::sqrt(df * std::expm1(scaled * scaled / df));
}

/// A trimmed mean with Tukey and McLaughlin's error, since runs get
/// interrupted.
Estimate Duel::estimate(llvm::ArrayRef<double> samples) const {
  std::vector<double> rounds;
  for (; !samples.empty(); samples = samples.drop_front(roundSize))
    rounds.push_back(mean(samples.take_front(roundSize)));
  llvm::sort(rounds);
  size_t cut = rounds.size() / 10;
  auto kept = llvm::ArrayRef(rounds).drop_front(cut).drop_back(cut);
  for (double &round : rounds)
    round = std::clamp(round, kept.front(), kept.back());
  double centre = mean(rounds), squares = 0;
  for (double round : rounds)
    squares += (round - centre) * (round - centre);
  auto count = static_cast<double>(kept.size());
  return {mean(kept), std::sqrt(squares / (count * (count - 1))), count - 1};
}

Estimate Duel::on(size_t workload) const { return estimate(gains[workload]); }

Estimate Duel::overall() const {
  std::vector<double> means(taken());
  for (const std::vector<double> &workload : gains)
    for (auto [sum, gain] : llvm::zip_equal(means, workload))
      sum += gain / static_cast<double>(gains.size());
  return estimate(means);
}

size_t Duel::worst(double z) const {
  auto bound = [&](size_t w) {
    return z < 0 ? on(w).least(-z) : on(w).most(z);
  };
  size_t lowest = 0;
  for (size_t workload : llvm::seq(gains.size()))
    if (bound(workload) < bound(lowest))
      lowest = workload;
  return lowest;
}

Duel::Verdict Duel::judge(bool last) const {
  if (on(worst(slowsZ)).most(slowsZ) < leastGain)
    return Slows;
  Estimate all = overall();
  double z = last ? lastGainZ : earlyGainZ;
  if (all.least(std::sqrt(z * z + 4 * std::log(attempt))) < smallestGain) {
    double spread = all.standardError * std::sqrt(taken());
    double pursued = std::clamp(spread / 2, 2 * smallestGain, largeGain);
    return last || all.most(hopelessZ) < pursued ? NoGain : Open;
  }
  z = last ? lastHarmlessZ : earlyHarmlessZ;
  if (on(worst(-z)).least(z) >= leastGain)
    return Wins;
  return last ? MaySlow : Open;
}

Duel::Verdict Duel::endRound() {
  if (taken() == mostRounds * roundSize && taken() + 2 * roundSize <= budget)
    roundSize *= 2;
  bool last = taken() + roundSize > budget;
  return last || taken() >= fewestRounds ? judge(last) : Open;
}
