// A measured tuning space: one column for each parameter, and `time_ms`.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_FORMATS_SPACECSV_H
#define WAVETUNE_FORMATS_SPACECSV_H

#include "wavetune/Support/Error.h"

#include <optional>
#include <vector>

namespace wavetune {

constexpr size_t maxSpaceParameters = 64, maxSpacePoints = size_t(1) << 22;

struct SpaceColumn {
  std::string name;
  /// Each distinct cell, and its value if it is a number.
  std::vector<std::string> texts;
  std::vector<std::optional<double>> numbers;
  /// For each point, a position in `texts`.
  std::vector<uint32_t> cells;
};

struct SpaceCsv {
  /// In the order of the values that they hold.
  std::vector<SpaceColumn> parameters;
  /// Nothing stands for `failed`.
  std::vector<std::optional<double>> timesMs;
};

/// A column with no name, such as a data frame's index, is left out.
Expected<SpaceCsv> readSpaceCsv(StringRef path);

/// Removes the columns of words that follow from the others, and returns their
/// names.
std::vector<std::string> dropRemarks(SpaceCsv &space);

} // namespace wavetune

#endif // WAVETUNE_FORMATS_SPACECSV_H
