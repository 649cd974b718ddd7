// Numbering a space's values, and making features of them.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Grid.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StableHashing.h"

#include <numeric>
#include <set>

using namespace wavetune;
using llvm::ArrayRef;

/// A point's key is the exclusive or of these, so a neighbour's key takes two
/// steps to make. The top bit stays clear of DenseMap's reserved keys.
static uint64_t keyOf(size_t parameter, uint32_t level) {
  return llvm::stable_hash_combine(parameter, level) >> 1;
}

static uint64_t keyOf(ArrayRef<uint32_t> levels) {
  uint64_t key = 0;
  for (auto [parameter, level] : llvm::enumerate(levels))
    key ^= keyOf(parameter, level);
  return key;
}

static bool isPowerOfTwo(double value) {
  int exponent = 0;
  return std::frexp(value, &exponent) == 0.5;
}

std::vector<size_t> PointTable::sortedRows() const {
  std::vector<size_t> rows(size());
  std::iota(rows.begin(), rows.end(), 0);
  llvm::sort(rows, [&](size_t a, size_t b) {
    auto [left, right] = std::ranges::mismatch(row(a), row(b));
    return left == row(a).end() ? a < b : *left < *right;
  });
  return rows;
}

Grid::Grid(const PointTable &table, const GuidedSettings &settings)
    : values(table.parameters), rows(table.sortedRows()), points(table.size()) {
  for (size_t parameter = 0; parameter < table.parameters; ++parameter) {
    std::set<double> distinct;
    for (size_t row = 0; row < size(); ++row)
      distinct.insert(table.row(row)[parameter]);
    values[parameter].assign(distinct.begin(), distinct.end());
    addFeatures(parameter, !llvm::is_contained(table.unordered, parameter),
                settings);
  }
  levels.reserve(table.values.size());
  byKey.reserve(size());
  for (auto [point, row] : llvm::enumerate(rows)) {
    points[row] = point;
    for (auto [parameter, value] : llvm::enumerate(table.row(row)))
      levels.push_back(levelOf(parameter, value));
    byKey.try_emplace(keyOf(levelsOf(point)), point);
  }
}

void Grid::addFeatures(size_t parameter, bool ordered,
                       const GuidedSettings &settings) {
  ArrayRef<double> taken = values[parameter];
  auto add = [&](Kind kind, double weight) {
    Feature feature{parameter, kind, weight, {}};
    for (double value : taken)
      feature.byLevel.push_back(encode(feature, value));
    features.push_back(std::move(feature));
  };
  if (taken.size() < 2)
    return;
  if (!ordered || taken.size() == 2)
    return add(ordered ? Kind::Rank : Kind::Equality, settings.switchWeight);
  add(Kind::Rank, settings.rankWeight);
  add(Kind::Equality, settings.equalityWeight);
  if (!llvm::all_equal(llvm::map_range(taken, isPowerOfTwo)))
    add(Kind::PowerOfTwo, settings.powerOfTwoWeight);
}

uint32_t Grid::levelOf(size_t parameter, double value) const {
  return llvm::lower_bound(values[parameter], value) -
         values[parameter].begin();
}

float Grid::encode(const Feature &feature, double value) const {
  if (feature.kind == Kind::PowerOfTwo)
    return isPowerOfTwo(value);
  ArrayRef<double> taken = values[feature.parameter];
  size_t last = taken.size() - 1;
  size_t level = std::min<size_t>(levelOf(feature.parameter, value), last);
  if (feature.kind == Kind::Equality)
    return taken[level] == value ? float(level) : -1;
  bool between = level > 0 && value < taken[level];
  return (float(level) - (between ? 0.5F : 0)) / float(last);
}

std::optional<size_t> Grid::find(ArrayRef<double> point) const {
  uint64_t key = 0;
  for (auto [parameter, value] : llvm::enumerate(point)) {
    uint32_t level = levelOf(parameter, value);
    if (level == values[parameter].size() || values[parameter][level] != value)
      return std::nullopt;
    key ^= keyOf(parameter, level);
  }
  auto found = byKey.find(key);
  if (found == byKey.end())
    return std::nullopt;
  return found->second;
}

std::vector<double> Grid::featureWeights() const {
  std::vector<double> weights;
  weights.reserve(features.size());
  for (const Feature &feature : features)
    weights.push_back(feature.weight);
  return weights;
}

void Grid::appendFeatures(size_t point, std::vector<float> &out) const {
  ArrayRef<uint32_t> own = levelsOf(point);
  for (const Feature &feature : features)
    out.push_back(feature.byLevel[own[feature.parameter]]);
}

void Grid::appendFeatures(ArrayRef<double> point,
                          std::vector<float> &out) const {
  for (const Feature &feature : features)
    out.push_back(encode(feature, point[feature.parameter]));
}

void Grid::appendNeighbours(size_t point, std::vector<size_t> &out) const {
  // Bounds the work for a parameter with very many values.
  constexpr size_t reach = 32;
  uint64_t key = keyOf(levelsOf(point));
  for (auto [parameter, own] : llvm::enumerate(levelsOf(point))) {
    uint64_t rest = key ^ keyOf(parameter, own);
    size_t end = std::min(values[parameter].size(), own + reach + 1);
    for (size_t level = own > reach ? own - reach : 0; level < end; ++level) {
      auto found = byKey.find(rest ^ keyOf(parameter, level));
      if (level != own && found != byKey.end())
        out.push_back(found->second);
    }
  }
}

unsigned Grid::countOddSizes(size_t point) const {
  return llvm::count_if(features, [&](const Feature &feature) {
    uint32_t level = levelsOf(point)[feature.parameter];
    return feature.kind == Kind::PowerOfTwo && feature.byLevel[level] == 0 &&
           values[feature.parameter][level] > 0;
  });
}

unsigned Grid::distance(size_t a, size_t b) const {
  unsigned count = 0;
  for (auto [left, right] : llvm::zip_first(levelsOf(a), levelsOf(b)))
    count += left != right;
  return count;
}
