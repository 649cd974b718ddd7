// The variants that a search chooses among, and what is stored of them.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_LIB_OPS_USERKERNEL_VARIANTSPACE_H
#define WAVETUNE_LIB_OPS_USERKERNEL_VARIANTSPACE_H

#include "Variants.h"
#include "wavetune/Search/Guided.h"

namespace wavetune {

/// The spec's points times each kernel's pairs, or a sample if those are too
/// many.
class VariantSpace {
public:
  VariantSpace(const ParameterSpace &space, const Variants &variants,
               uint64_t seed);

  size_t size() const { return numbers.size(); }
  /// The first is the baseline.
  Variant operator[](size_t index) const;
  /// With the pairs as further parameters, as a trial has them.
  ParameterValues valuesAt(size_t index) const;
  std::optional<size_t> find(const ParameterValues &values) const;

  PointTable table() const;
  /// Adds a row for a trial from elsewhere, unless its values mean nothing
  /// here.
  bool addRow(const ParameterValues &values, PointTable &table) const;

private:
  SmallVector<uint16_t> levelsAt(size_t index) const;

  const ParameterSpace &space;
  const Variants &variants;
  /// The parameters, and then one for each kernel's pairs.
  std::vector<Parameter> axes;
  /// For each axis, the number that the search sees for each value.
  std::vector<std::vector<double>> positions;
  std::vector<size_t> unordered;
  /// Sorted. Each has a digit for each kernel, and above those the point.
  std::vector<uint64_t> numbers;
};

} // namespace wavetune

#endif // WAVETUNE_LIB_OPS_USERKERNEL_VARIANTSPACE_H
