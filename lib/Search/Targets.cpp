// Warping times, and spreading a prior's trials over the space.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Targets.h"
#include "GaussianProcess.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"

#include <cmath>
#include <numeric>

using namespace wavetune;
using llvm::ArrayRef;

/// Each prior is a feature of the model, and takes time to spread.
constexpr size_t maxPriors = 5;

double wavetune::timeOrFailed(std::optional<double> time) {
  return time && *time > 0 ? *time : failedTime;
}

static std::vector<double> standardize(std::vector<double> values) {
  auto count = double(values.size());
  double mean = llvm::sum_of(values) / count, squares = 0;
  for (double value : values)
    squares += (value - mean) * (value - mean);
  double deviation = std::max(std::sqrt(squares / count), 1e-9);
  for (double &value : values)
    value = (value - mean) / deviation;
  return values;
}

std::vector<double> wavetune::scoreTimes(ArrayRef<double> times, double power) {
  double best = failedTime, worst = 0;
  for (double time : times) {
    best = std::min(best, time);
    if (time != failedTime)
      worst = std::max(worst, time);
  }
  std::vector<double> scores(times.size());
  if (best == failedTime)
    return scores;
  for (auto [score, time] : llvm::zip_equal(scores, times))
    score =
        -std::pow(best / std::min(time, std::max(worst, 1.5 * best)), power);
  return standardize(std::move(scores));
}

static std::vector<size_t> fastestFirst(ArrayRef<double> times) {
  std::vector<size_t> order(times.size());
  std::iota(order.begin(), order.end(), 0);
  llvm::stable_sort(order,
                    [&](size_t a, size_t b) { return times[a] < times[b]; });
  return order;
}

std::vector<size_t> wavetune::selectForModel(ArrayRef<double> times) {
  std::vector<size_t> order = fastestFirst(times);
  if (order.size() <= modelCapacity)
    return order;
  constexpr size_t kept = modelCapacity / 3, sampled = modelCapacity - kept;
  size_t rest = order.size() - kept;
  for (size_t i = 0; i < sampled; ++i)
    order[kept + i] = order[kept + i * (rest - 1) / (sampled - 1)];
  order.resize(modelCapacity);
  return order;
}

/// Half rank and half throughput. The rank survives a poor model's scale, and
/// the throughput tells the very best from the good.
static std::vector<double> scorePrior(ArrayRef<double> times,
                                      const GuidedSettings &settings) {
  std::vector<double> sorted(times.begin(), times.end()), logits;
  llvm::sort(sorted);
  for (double time : times) {
    auto [low, high] = std::ranges::equal_range(sorted, time);
    auto before = double((low - sorted.begin()) + (high - sorted.begin()));
    logits.push_back(std::log(before / (2 * double(times.size()) - before)));
  }
  return standardize(std::move(logits));
}

/// Fills the scores that are NaN from a model of the prior's trials.
static void fillGaps(const Grid &grid, const PointTable &points,
                     ArrayRef<size_t> rows, ArrayRef<double> rowScores,
                     const GuidedSettings &settings,
                     std::vector<float> &scores) {
  std::vector<size_t> gaps;
  for (auto [point, score] : llvm::enumerate(scores))
    if (std::isnan(score))
      gaps.push_back(point);
  if (gaps.empty())
    return;
  std::vector<float> features;
  std::vector<double> targets;
  for (size_t i : selectForModel(rowScores)) {
    grid.appendFeatures(points.row(rows[i]), features);
    targets.push_back(rowScores[i]);
  }
  GaussianProcess model(grid.featureWeights(), 0, settings);
  model.learn(features, targets, 15);
  model.condition(features, targets);
  for (ArrayRef<size_t> rest = gaps; !rest.empty();) {
    ArrayRef<size_t> chunk = rest.take_front(512);
    rest = rest.drop_front(chunk.size());
    features.clear();
    for (size_t point : chunk)
      grid.appendFeatures(point, features);
    std::vector<float> means = model.predictMeans(features);
    for (auto [point, mean] : llvm::zip_equal(chunk, means))
      scores[point] = mean;
  }
}

static std::vector<float> spread(const Grid &grid, const PriorTrials &prior,
                                 const GuidedSettings &settings) {
  std::vector<size_t> rows = prior.points.sortedRows();
  std::vector<double> times;
  times.reserve(rows.size());
  for (size_t row : rows)
    times.push_back(timeOrFailed(prior.times[row]));
  if (llvm::all_of(times, [](double time) { return time == failedTime; }))
    return {};
  // A lone trial is some other search's winner.
  std::vector<double> rowScores =
      times.size() == 1 ? std::vector<double>{-1} : scorePrior(times, settings);
  std::vector<float> scores(grid.size(), NAN);
  for (auto [row, score] : llvm::zip_equal(rows, rowScores))
    if (std::optional<size_t> point = grid.find(prior.points.row(row)))
      scores[*point] = float(score);
  fillGaps(grid, prior.points, rows, rowScores, settings, scores);
  return scores;
}

std::vector<std::vector<float>>
wavetune::scorePriors(const Grid &grid, const GuidedOptions &options) {
  std::vector<std::vector<float>> result;
  auto add = [&](std::vector<float> scores) {
    if (!llvm::all_equal(scores))
      result.push_back(std::move(scores));
  };
  if (grid.featureWeights().empty())
    return result;
  if (!options.estimates.empty()) {
    std::vector<double> times(grid.size());
    for (auto [point, time] : llvm::enumerate(times))
      time = timeOrFailed(options.estimates[grid.rowOf(point)]);
    std::vector<double> scores = scorePrior(times, options.settings);
    add({scores.begin(), scores.end()});
  }
  for (const PriorTrials &prior : options.priors)
    if (result.size() < maxPriors)
      add(spread(grid, prior, options.settings));
  return result;
}
