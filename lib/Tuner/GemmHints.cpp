// What is known of a GEMM's space before anything is timed.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "GemmHints.h"

#include <cmath>
#include <map>

using namespace wavetune;

/// More trials of one key would slow each choice, and add little to it.
constexpr size_t maxPriorTrials = 256;

PointTable wavetune::tableOf(ArrayRef<GemmParams> points) {
  PointTable table;
  if (points.empty())
    return table;
  for (const ParamField &field : fieldsOf(points.front())) {
    if (!field.label.empty())
      table.unordered.push_back(table.parameters);
    ++table.parameters;
  }
  table.values.reserve(points.size() * table.parameters);
  for (const GemmParams &params : points)
    for (const ParamField &field : fieldsOf(params))
      table.values.push_back(field.value);
  return table;
}

/// The latest result of each set of parameters, from the fastest to failures.
static std::vector<const Trial *> rankLatest(ArrayRef<Trial> trials) {
  std::map<StringRef, const Trial *> latest;
  for (const Trial &trial : trials) {
    if (!trial.microseconds && trial.failure.empty())
      continue;
    const Trial *&known = latest[trial.params];
    if (!known || listedBefore(*known, trial))
      known = &trial;
  }
  auto values = llvm::make_second_range(latest);
  std::vector<const Trial *> ranked(values.begin(), values.end());
  std::ranges::sort(ranked, {}, [](const Trial *trial) {
    return std::pair(trial->microseconds.value_or(HUGE_VAL),
                     StringRef(trial->params));
  });
  return ranked;
}

PriorTrials wavetune::priorOf(ArrayRef<Trial> trials, const Target &target) {
  std::vector<const Trial *> ranked = rankLatest(trials);
  // All of the fastest are kept, and an even sample of the rest.
  constexpr size_t half = maxPriorTrials / 2;
  size_t stride =
      llvm::divideCeil(std::max(ranked.size(), maxPriorTrials) - half, half);
  PriorTrials prior;
  std::vector<GemmParams> points;
  for (size_t i = 0; i < ranked.size(); i += i < half ? 1 : stride) {
    std::optional<GemmParams> params = llvm::expectedToOptional(
        parseParams(ranked[i]->params, defaultParams(target)));
    if (!params)
      continue;
    points.push_back(*params);
    prior.times.push_back(ranked[i]->microseconds);
  }
  prior.points = tableOf(points);
  return prior;
}
