// The part of a list that `--shard I/N` names.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_TOOLS_WAVETUNE_SHARD_H
#define WAVETUNE_TOOLS_WAVETUNE_SHARD_H

#include "Arguments.h"

#include "wavetune/Gemm/Problem.h"

namespace wavetune {

struct Shard {
  static Expected<Shard> parse(StringRef text);

  /// This shard's problems, in their order. Which they are depends only on the
  /// set of `problems`.
  std::vector<GemmProblem> select(ArrayRef<GemmProblem> problems) const;

  size_t index = 0, count = 1;
};

/// The positions of `problems`, from the most work to the least.
std::vector<size_t> largestFirst(ArrayRef<GemmProblem> problems);

} // namespace wavetune

#endif // WAVETUNE_TOOLS_WAVETUNE_SHARD_H
