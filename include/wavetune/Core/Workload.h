// One launch of a user's kernel, with the content of its arguments.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_CORE_WORKLOAD_H
#define WAVETUNE_CORE_WORKLOAD_H

#include "wavetune/Target/ElementType.h"

#include <array>
#include <optional>
#include <variant>
#include <vector>

namespace wavetune {

/// Where something stands in a spec, as "file:line", for messages.
using SpecPlace = std::string;

struct ScalarArgument {
  ElementType type;
  /// Its bytes, in the low end.
  uint64_t bits = 0;
};

struct BufferArgument {
  enum Fill : uint8_t { Zero, Random, File, Repeated };
  ElementType type;
  int64_t count = 0;
  Fill fill = Zero;
  /// For `Random`.
  double low = 0, high = 1;
  /// For `File`: an absolute path to a `.npy` file of this type and count.
  std::string file;
  /// Replaces the tolerance that repeated runs of the baseline suggest.
  std::optional<double> tolerance;
  /// The least that those may suggest, if the kernel writes the buffer.
  double leastTolerance = 0;
  /// For `Repeated`: the bytes of every element, in the low end.
  uint64_t bits = 0;
  /// If candidates differ in their `count`, the greatest; else 0.
  int64_t mostCount = 0;
};

struct KernelArgument {
  SpecPlace place;
  std::string name;
  std::variant<ScalarArgument, BufferArgument> value;
};

struct KernelWorkload {
  SpecPlace place;
  std::string name;
  /// In blocks, and in threads.
  std::array<uint32_t, 3> grid = {1, 1, 1}, block = {1, 1, 1};
  int64_t dynamicLdsBytes = 0;
  std::vector<KernelArgument> arguments;
  /// Buffers that are variables of the code, each named by its symbol.
  std::vector<KernelArgument> globals;
  /// A code object and its kernel for this workload alone; else empty.
  std::string code, symbol;
};

} // namespace wavetune

#endif // WAVETUNE_CORE_WORKLOAD_H
