// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "VariantSpace.h"

#include "llvm/ADT/Sequence.h"

#include <numeric>
#include <random>

using namespace wavetune;

constexpr uint64_t mostVariants = 1 << 20;

VariantSpace::VariantSpace(const ParameterSpace &space,
                           const Variants &variants, uint64_t seed)
    : space(space), variants(variants), axes(space.parameters) {
  for (auto [index, parameter] : llvm::enumerate(axes)) {
    std::vector<double> &own = positions.emplace_back();
    for (const std::string &value : parameter.values)
      if (std::optional<double> number = typedValue(value).getAsNumber();
          number && !llvm::is_contained(own, *number))
        own.push_back(*number);
    if (own.size() == parameter.values.size())
      continue;
    own.resize(parameter.values.size());
    std::iota(own.begin(), own.end(), 0);
    unordered.push_back(index);
  }
  uint64_t count = space.size;
  for (auto [entry, pairs] :
       llvm::zip_equal(variants.entries, variants.pairs)) {
    axes.push_back({variants.pairs.size() > 1
                        ? "waves per EU of " + entry.kernel
                        : "waves per EU",
                    {"none"}});
    positions.push_back({0});
    for (WavesPerEu pair : pairs) {
      axes.back().values.push_back(pair.str());
      positions.back().push_back(pair.min + (pair.max - pair.min) / 32.0);
    }
    count = llvm::SaturatingMultiply<uint64_t>(count, pairs.size() + 1);
  }
  numbers.resize(std::min(count, mostVariants));
  std::iota(numbers.begin(), numbers.end(), 0);
  if (count <= mostVariants)
    return;
  std::mt19937_64 random(seed);
  std::generate(numbers.begin() + 1, numbers.end(),
                [&] { return random() % count; });
  llvm::sort(numbers);
  numbers.erase(llvm::unique(numbers), numbers.end());
}

Variant VariantSpace::operator[](size_t index) const {
  Variant variant = {numbers[index]};
  for (ArrayRef<WavesPerEu> pairs : variants.pairs) {
    size_t level = variant.point % (pairs.size() + 1);
    variant.point /= pairs.size() + 1;
    variant.pairs.push_back(level ? std::optional(pairs[level - 1])
                                  : std::nullopt);
  }
  return variant;
}

SmallVector<uint16_t> VariantSpace::levelsAt(size_t index) const {
  SmallVector<uint16_t> levels;
  uint64_t number = numbers[index];
  for (const Parameter &axis :
       ArrayRef(axes).drop_front(space.parameters.size())) {
    levels.push_back(number % axis.values.size());
    number /= axis.values.size();
  }
  levels.insert(levels.begin(), space[number].begin(), space[number].end());
  return levels;
}

ParameterValues VariantSpace::valuesAt(size_t index) const {
  ParameterValues values;
  for (auto [position, level] : llvm::enumerate(levelsAt(index)))
    if (const Parameter &axis = axes[position];
        position < space.parameters.size() || axis.values.size() > 1 ||
        space.parameters.empty())
      values[axis.name] = axis.values[level];
  return values;
}

/// The level of each axis, which is past its end for a value that it lacks.
static SmallVector<uint16_t> levelsOf(ArrayRef<Parameter> axes,
                                      const ParameterValues &values) {
  SmallVector<uint16_t> levels;
  for (const Parameter &axis : axes) {
    auto found = values.find(axis.name);
    levels.push_back(found == values.end()
                         ? 0
                         : llvm::find(axis.values, found->second) -
                               axis.values.begin());
  }
  return levels;
}

std::optional<size_t> VariantSpace::find(const ParameterValues &values) const {
  SmallVector<uint16_t> levels = levelsOf(axes, values);
  size_t own = space.parameters.size();
  // Points are listed in the order of their levels.
  auto points = llvm::seq(space.size - 1);
  uint64_t number =
      *std::partition_point(points.begin(), points.end(), [&](size_t point) {
        return std::ranges::lexicographical_compare(
            space[point], Levels(levels).take_front(own));
      });
  for (size_t axis = axes.size(); axis-- > own;)
    number = number * axes[axis].values.size() + levels[axis];
  size_t index = llvm::lower_bound(numbers, number) - numbers.begin();
  return index < size() && valuesAt(index) == values ? std::optional(index)
                                                     : std::nullopt;
}

PointTable VariantSpace::table() const {
  PointTable table = {.parameters = axes.size(), .unordered = unordered};
  for (size_t index = 0; index < size(); ++index)
    for (auto [own, level] : llvm::zip_equal(positions, levelsAt(index)))
      table.values.push_back(own[level]);
  return table;
}

bool VariantSpace::addRow(const ParameterValues &values,
                          PointTable &table) const {
  std::vector<double> row;
  for (auto [axis, level] : llvm::enumerate(levelsOf(axes, values))) {
    std::optional<double> number =
        level < positions[axis].size() ? positions[axis][level]
        : llvm::is_contained(unordered, axis)
            ? std::nullopt
            : typedValue(values.at(axes[axis].name)).getAsNumber();
    if (!number)
      return false;
    row.push_back(*number);
  }
  llvm::append_range(table.values, row);
  return true;
}
