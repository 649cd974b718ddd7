// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "wavetune/Ops/UserKernel/ParameterSpace.h"

using namespace wavetune;

namespace {
struct Walk {
  /// Chooses the values from the parameter at `depth` on.
  Error descend(size_t depth);

  ParameterSpace &space;
  StringRef place;
  /// The constraints to evaluate once that many parameters have a value.
  std::vector<std::vector<const Expression *>> ready;
  std::vector<uint16_t> levels;
};
} // namespace

Error Walk::descend(size_t depth) {
  for (const Expression *constraint : ready[depth]) {
    WT_TRY(double truth, constraint->evaluate(levels));
    if (truth == 0)
      return Error::success();
  }
  if (depth == levels.size()) {
    llvm::append_range(space.levels, levels);
    if (++space.size > ParameterSpace::maxPoints)
      return makeError(
          "{0}: a space may have at most {1} points; add a constraint, or "
          "take values out",
          place, ParameterSpace::maxPoints);
    return Error::success();
  }
  for (size_t level = 0; level < space.parameters[depth].values.size();
       ++level) {
    levels[depth] = level;
    WT_CHECK(descend(depth + 1));
  }
  return Error::success();
}

Expected<ParameterSpace> ParameterSpace::list(std::vector<Parameter> parameters,
                                              ArrayRef<Expression> constraints,
                                              StringRef place) {
  size_t combinations = 1, count = parameters.size();
  for (const Parameter &parameter : parameters)
    if ((combinations *= parameter.values.size()) > maxCombinations)
      return makeError(
          "{0}: the values may have at most {1} combinations, before any "
          "constraint; take some out",
          place, maxCombinations);
  ParameterSpace space = {std::move(parameters), {}, 0};
  Walk walk = {space,
               place,
               {count + 1, std::vector<const Expression *>()},
               std::vector<uint16_t>(count)};
  size_t depth = 0;
  for (const Expression &constraint : constraints) {
    for (size_t index : constraint.reads())
      depth = std::max(depth, index + 1);
    walk.ready[depth].push_back(&constraint);
  }
  WT_CHECK(walk.descend(0));
  std::vector<uint16_t> baseline(count);
  for (const Expression &constraint : constraints) {
    WT_TRY(double truth, constraint.evaluate(baseline));
    if (truth != 0)
      continue;
    return joinErrors(
        space.size ? Error::success()
                   : makeError("{0}: no point meets the constraints", place),
        constraint.errorAt(baseline,
                           "is false for the baseline, which has the first "
                           "value of each parameter"));
  }
  return space;
}

ParameterValues ParameterSpace::valuesAt(size_t point) const {
  ParameterValues values;
  for (auto [parameter, level] : llvm::zip_equal(parameters, (*this)[point]))
    values[parameter.name] = parameter.values[level];
  return values;
}

Error ParameterSpace::filter(llvm::function_ref<Expected<bool>(Levels)> keep) {
  std::vector<uint16_t> kept;
  size_t count = 0;
  for (size_t point = 0; point < size; ++point) {
    WT_TRY(bool stays, keep((*this)[point]));
    if (stays)
      llvm::append_range(kept, (*this)[point]);
    count += stays;
  }
  levels = std::move(kept);
  size = count;
  return Error::success();
}
