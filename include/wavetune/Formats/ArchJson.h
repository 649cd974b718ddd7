// A device's peaks, in the arch JSON of TraceLens.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_FORMATS_ARCHJSON_H
#define WAVETUNE_FORMATS_ARCHJSON_H

#include "wavetune/Target/Target.h"

#include <map>
#include <optional>
#include <string>

namespace wavetune {

enum class ComputeUnit : uint8_t { Matrix, Vector };

/// TraceLens's name for a peak, such as `matrix_fp16` or `vector_int8`.
std::string peakKey(ComputeUnit unit, ElementType type);

/// What is not known is empty.
struct Peaks {
  /// The stem of the file.
  std::string name;
  /// The device that they hold for, with its counts.
  std::optional<Target> target;
  /// Where the figures come from, in words.
  std::string source;
  /// In 10^9 bytes a second.
  std::optional<double> memoryGbps;
  /// The size of the memory, in 2^30 bytes.
  std::optional<double> memoryGb;
  /// By `peakKey`. All are positive.
  std::map<std::string, double> tflops;
};

constexpr size_t maxArchJsonBytes = size_t(1) << 16;

/// The text of `<name>.json`.
std::string toArchJson(const Peaks &peaks);

/// Passes over fields that it does not know. A figure of 0, which TraceLens
/// writes for what it could not measure, is not known.
Expected<Peaks> readArchJson(StringRef path);

} // namespace wavetune

#endif // WAVETUNE_FORMATS_ARCHJSON_H
