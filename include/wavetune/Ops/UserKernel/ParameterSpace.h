// The points of a spec's parameters that meet its constraints.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_OPS_USERKERNEL_PARAMETERSPACE_H
#define WAVETUNE_OPS_USERKERNEL_PARAMETERSPACE_H

#include "wavetune/Database/Parameters.h"
#include "wavetune/Ops/UserKernel/Expression.h"

namespace wavetune {

struct ParameterSpace {
  static constexpr size_t maxParameters = 32, maxValues = 4096,
                          maxCombinations = size_t(1) << 26,
                          maxPoints = size_t(1) << 22;

  /// A constraint is only evaluated where those before it hold. `place` is that
  /// of the parameters.
  static Expected<ParameterSpace> list(std::vector<Parameter> parameters,
                                       ArrayRef<Expression> constraints,
                                       StringRef place);

  Levels operator[](size_t point) const {
    return {levels.data() + point * parameters.size(), parameters.size()};
  }
  ParameterValues valuesAt(size_t point) const;
  /// Keeps the points for which `keep` is true.
  Error filter(llvm::function_ref<Expected<bool>(Levels)> keep);

  std::vector<Parameter> parameters;
  /// Point by point. The first is the baseline, and with no parameters the only
  /// one.
  std::vector<uint16_t> levels;
  size_t size = 1;
};

} // namespace wavetune

#endif // WAVETUNE_OPS_USERKERNEL_PARAMETERSPACE_H
