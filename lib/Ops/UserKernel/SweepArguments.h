// Reads the arguments of a kernel in a sweep spec.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_LIB_OPS_USERKERNEL_SWEEPARGUMENTS_H
#define WAVETUNE_LIB_OPS_USERKERNEL_SWEEPARGUMENTS_H

#include "Yaml.h"

#include "wavetune/Ops/UserKernel/SweepSpec.h"

namespace wavetune {

/// The absolute form of a path that is relative to `directory`.
Expected<std::string> readPath(const YamlNode &node, StringRef directory);

/// Reads the numbers of one workload.
struct SizeReader {
  /// A number, or an expression, which is added to `sizes` and gives its value
  /// at the baseline.
  Expected<int64_t> read(const YamlNode &node, int64_t least, int64_t most,
                         std::function<void(KernelWorkload &, int64_t)> set);

  ArrayRef<Parameter> parameters;
  std::vector<LaunchSize> sizes = {};
};

Expected<std::vector<KernelArgument>>
readArguments(const YamlNode &list, StringRef directory, SizeReader &reader);

/// Each is a buffer, even if it is written as a scalar.
Expected<std::vector<KernelArgument>>
readGlobals(const YamlNode &map, StringRef directory, SizeReader &reader);

} // namespace wavetune

#endif // WAVETUNE_LIB_OPS_USERKERNEL_SWEEPARGUMENTS_H
