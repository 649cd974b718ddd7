// Proposes, of a bounded set of candidates, the one with the greatest expected
// improvement.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "GaussianProcess.h"
#include "Scores.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/STLExtras.h"

#include <cmath>
#include <numbers>
#include <numeric>
#include <random>

using namespace wavetune;
using llvm::ArrayRef;

// These bound the work of one choice, whatever the size of the space.
constexpr size_t randomCandidates = 256, nearCandidates = 160,
                 favouredCandidates = 64, keptCandidates = 48, leaders = 4,
                 climbs = 2, maxBatch = 768, maxPending = 32;

static double expectedImprovement(double gain, double deviation) {
  double z = gain / deviation;
  return gain * std::erfc(-z / std::numbers::sqrt2) / 2 +
         deviation * std::exp(-z * z / 2) / std::sqrt(2 * std::numbers::pi);
}

namespace {
class Guided final : public Strategy {
public:
  Guided(const PointTable &space, const GuidedOptions &options);
  std::optional<size_t> propose() override;
  void observe(size_t row, std::optional<double> time) override;

private:
  struct Scored {
    double merit;
    size_t point;
  };

  bool isOpen(size_t point) const { return placeInOpen[point] < open.size(); }
  void close(size_t point);
  size_t randomOpen() { return open[random() % open.size()]; }
  size_t choose();
  std::vector<float> featuresOf(ArrayRef<size_t> points) const;
  void updateModel();
  void findNear(size_t point);
  std::vector<size_t> gatherCandidates();
  void score(std::vector<size_t> candidates);

  GuidedSettings settings;
  size_t budget;
  Grid grid;
  std::vector<std::vector<float>> priors;
  GaussianProcess model;
  std::mt19937_64 random;

  /// The points neither proposed nor observed, and each point's place there.
  std::vector<size_t> open, placeInOpen;
  std::vector<size_t> pending, observed;
  std::vector<double> times;
  size_t learntFrom = 0;
  /// The observed points that the model holds, fastest first.
  std::vector<size_t> modelled;
  double bestScore = 0;

  /// What the priors like, with the best last.
  std::vector<size_t> favoured;
  /// The open points nearest to `nearTo`.
  std::vector<size_t> near;
  std::optional<size_t> nearTo;
  /// The candidates of the latest choice, with the best first.
  std::vector<Scored> scored;
  llvm::DenseSet<size_t> seen;
};
} // namespace

Guided::Guided(const PointTable &space, const GuidedOptions &options)
    : settings(options.settings), budget(options.budget), grid(space, settings),
      priors(scorePriors(grid, options)),
      model(grid.featureWeights(), priors.size(), settings),
      random(options.seed), open(grid.size()) {
  std::iota(open.begin(), open.end(), 0);
  placeInOpen = open;
  if (priors.empty())
    return;
  std::vector<float> total(grid.size());
  for (const std::vector<float> &prior : priors)
    for (auto [sum, score] : llvm::zip_equal(total, prior))
      sum += score;
  favoured = open;
  llvm::sort(favoured, [&](size_t a, size_t b) {
    return std::pair(total[a], a) > std::pair(total[b], b);
  });
}

void Guided::close(size_t point) {
  if (!isOpen(point))
    return;
  size_t place = placeInOpen[point];
  open[place] = open.back();
  placeInOpen[open[place]] = place;
  placeInOpen[point] = grid.size();
  open.pop_back();
  while (!favoured.empty() && !isOpen(favoured.back()))
    favoured.pop_back();
}

std::optional<size_t> Guided::propose() {
  if (open.empty())
    return std::nullopt;
  size_t point = choose();
  close(point);
  if (pending.size() == maxPending)
    pending.erase(pending.begin());
  pending.push_back(point);
  return grid.rowOf(point);
}

void Guided::observe(size_t row, std::optional<double> time) {
  size_t point = grid.pointOf(row);
  close(point);
  llvm::erase(pending, point);
  observed.push_back(point);
  times.push_back(timeOrFailed(time));
}

std::vector<float> Guided::featuresOf(ArrayRef<size_t> points) const {
  std::vector<float> features;
  for (size_t point : points) {
    grid.appendFeatures(point, features);
    for (const std::vector<float> &prior : priors)
      features.push_back(GaussianProcess::trendFeature(prior[point]));
  }
  return features;
}

void Guided::updateModel() {
  modelled.clear();
  std::vector<double> selected;
  for (size_t i : selectForModel(times)) {
    modelled.push_back(observed[i]);
    selected.push_back(times[i]);
  }
  std::vector<double> targets = scoreTimes(selected, settings.rankShare);
  std::vector<float> features = featuresOf(modelled);
  // The weights move little from trial to trial, and less as trials add up.
  if (times.size() > std::max<size_t>(learntFrom, 3)) {
    model.learn(features, targets, times.size() < modelCapacity / 2 ? 3 : 1);
    learntFrom = times.size();
  }
  llvm::append_range(features, featuresOf(pending));
  bestScore = model.condition(features, targets);
}

/// Constraints may tie parameters, so that a point has no neighbour that
/// differs in only one.
void Guided::findNear(size_t point) {
  auto stillOpen = llvm::count_if(near, [&](size_t p) { return isOpen(p); });
  if (nearTo == point && size_t(stillOpen) * 8 > near.size() * 7)
    return;
  constexpr size_t maxScanned = size_t(1) << 17;
  size_t stride = open.size() / maxScanned + 1;
  std::vector<std::pair<uint64_t, size_t>> keyed;
  for (size_t i = random() % stride; i < open.size(); i += stride)
    keyed.emplace_back(uint64_t(grid.distance(point, open[i])) << 32 |
                           random() >> 32,
                       open[i]);
  size_t count = std::min(nearCandidates, keyed.size());
  std::partial_sort(keyed.begin(), keyed.begin() + ptrdiff_t(count),
                    keyed.end());
  keyed.resize(count);
  near.clear();
  llvm::append_range(near, llvm::make_second_range(keyed));
  nearTo = point;
}

std::vector<size_t> Guided::gatherCandidates() {
  std::vector<size_t> candidates;
  for (size_t i = 0; i < randomCandidates; ++i)
    candidates.push_back(randomOpen());
  for (const Scored &old : ArrayRef(scored).take_front(keptCandidates))
    candidates.push_back(old.point);
  llvm::append_range(candidates,
                     ArrayRef(favoured).take_back(favouredCandidates));
  if (!modelled.empty())
    findNear(modelled.front());
  llvm::append_range(candidates, near);
  for (size_t leader : ArrayRef(modelled).take_front(leaders))
    grid.appendNeighbours(leader, candidates);
  return candidates;
}

void Guided::score(std::vector<size_t> candidates) {
  llvm::erase_if(candidates, [&](size_t point) {
    return !isOpen(point) || !seen.insert(point).second;
  });
  candidates.resize(std::min(candidates.size(), maxBatch));
  if (candidates.empty())
    return;
  size_t spent = grid.size() - open.size();
  double progress =
      budget ? std::min(1.0, double(spent) / double(budget)) : 0.5;
  double goal = bestScore - settings.margin * (1 - progress);
  double handicap = priors.empty() ? settings.oddSizeHandicap : 0;
  std::vector<Prediction> predictions = model.predict(featuresOf(candidates));
  for (auto [point, guess] : llvm::zip_equal(candidates, predictions)) {
    double mean =
        guess.mean + handicap * grid.countOddSizes(point) * guess.deviation;
    double merit = expectedImprovement(goal - mean, guess.deviation);
    if (progress > settings.closingIn && !modelled.empty())
      merit /= std::pow(3.0, grid.distance(point, modelled.front()));
    scored.push_back({std::isnan(merit) ? 0 : merit, point});
  }
  llvm::sort(scored, [](const Scored &a, const Scored &b) {
    return std::pair(-a.merit, a.point) < std::pair(-b.merit, b.point);
  });
}

size_t Guided::choose() {
  size_t spent = grid.size() - open.size();
  if (!priors.empty() && spent == 0)
    return favoured.back();
  bool blind = spent == 0 || double(spent) < settings.randomTrials;
  if (priors.empty() && (blind || grid.featureWeights().empty()))
    return randomOpen();

  updateModel();
  std::vector<size_t> candidates = gatherCandidates();
  scored.clear();
  seen.clear();
  score(std::move(candidates));
  for (size_t climb = 0; climb < climbs; ++climb) {
    std::vector<size_t> around;
    for (const Scored &top : ArrayRef(scored).take_front(leaders))
      grid.appendNeighbours(top.point, around);
    score(std::move(around));
  }
  return scored.front().point;
}

std::unique_ptr<Strategy>
wavetune::createGuidedStrategy(const PointTable &space,
                               const GuidedOptions &options) {
  return std::make_unique<Guided>(space, options);
}
