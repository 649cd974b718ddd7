// A space as the model sees it: its points, their features and their
// neighbours.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_LIB_SEARCH_GRID_H
#define WAVETUNE_LIB_SEARCH_GRID_H

#include "wavetune/Search/Guided.h"

#include "llvm/ADT/DenseMap.h"

namespace wavetune {

/// Points are numbered in the order of their values, so that nothing depends on
/// the order of the table's rows. A level is a value's place among those that
/// its parameter takes.
class Grid {
public:
  Grid(const PointTable &table, const GuidedSettings &settings);

  size_t size() const { return rows.size(); }
  size_t rowOf(size_t point) const { return rows[point]; }
  size_t pointOf(size_t row) const { return points[row]; }
  std::optional<size_t> find(llvm::ArrayRef<double> values) const;

  /// What each feature is expected to weigh.
  std::vector<double> featureWeights() const;
  void appendFeatures(size_t point, std::vector<float> &out) const;
  /// For a point that need not be in the space.
  void appendFeatures(llvm::ArrayRef<double> values,
                      std::vector<float> &out) const;

  /// Appends the points that differ from `point` in one parameter.
  void appendNeighbours(size_t point, std::vector<size_t> &out) const;
  /// How many of its values could be a power of two, but are not.
  unsigned countOddSizes(size_t point) const;
  /// The number of parameters in which two points differ.
  unsigned distance(size_t a, size_t b) const;

private:
  enum class Kind : uint8_t { Rank, PowerOfTwo, Equality };
  struct Feature {
    size_t parameter;
    Kind kind;
    double weight;
    std::vector<float> byLevel;
  };

  void addFeatures(size_t parameter, bool ordered,
                   const GuidedSettings &settings);
  float encode(const Feature &feature, double value) const;
  uint32_t levelOf(size_t parameter, double value) const;
  llvm::ArrayRef<uint32_t> levelsOf(size_t point) const {
    return {levels.data() + point * values.size(), values.size()};
  }

  /// The sorted values of each parameter.
  std::vector<std::vector<double>> values;
  std::vector<size_t> rows;
  std::vector<uint32_t> levels, points;
  llvm::DenseMap<uint64_t, uint32_t> byKey;
  std::vector<Feature> features;
};

} // namespace wavetune

#endif // WAVETUNE_LIB_SEARCH_GRID_H
