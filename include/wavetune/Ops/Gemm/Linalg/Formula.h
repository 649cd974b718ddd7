// What scalar ops compute from a GEMM's result, however they spell it.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_OPS_GEMM_LINALG_FORMULA_H
#define WAVETUNE_OPS_GEMM_LINALG_FORMULA_H

#include "wavetune/Ops/Gemm/Problem.h"

#include "mlir/IR/Operation.h"

#include <map>

namespace wavetune {

inline bool allAre(ArrayRef<int64_t> numbers, int64_t number) {
  return size_t(llvm::count(numbers, number)) == numbers.size();
}

/// A tensor or a scalar that a GEMM's result is multiplied by or added to.
struct Multiplier {
  /// Whether its element is chosen by the row, by the column, or not at all.
  Scale kind = Scale::None;
  /// Null for `constant`.
  mlir::Value value;
  double constant = 0;

  explicit operator bool() const { return kind != Scale::None; }
  bool operator==(const Multiplier &) const = default;
};

/// A GEMM's result, times its scales, plus its bias.
struct Scaled {
  Multiplier scaleA, scaleB;
  mlir::Value bias;
  /// Whether the sums are integers, and so need a scale.
  bool isInteger = false;
  /// Whether only the first half of the columns is meant.
  bool isGate = false;

  bool operator==(const Scaled &) const = default;
};

/// A polynomial in x and t, where t is the part of `function` that is no
/// polynomial: max(x, 0), GELU's erf or tanh, or SiLU's sigmoid.
struct Formula {
  /// The powers of x and t, and their coefficient.
  using Terms = std::map<std::pair<int, int>, double>;
  Terms terms;
  Scaled x;
  Activation function = Activation::None;
  /// Whether t is only exp(-x) so far.
  bool isExponential = false;
  /// Whether it is all multiplied by the second half of the columns.
  bool timesUp = false;
  /// Set if the value is an element of `vector`, or that times one of `factor`.
  Multiplier vector, factor;
  /// 1 or -1 for the truth value that x is above or below zero.
  int sign = 0;
  /// That truth value where x is a NaN.
  bool holdsForNan = false;

  static Formula ofResult(const Scaled &x);
  /// The formula of a constant scalar or splat, or else an empty one.
  static Formula ofConstant(mlir::Value value);

  std::optional<double> constant() const;
  /// The vector, if the value is its element for each column; else null.
  mlir::Value columnVector() const {
    return vector.kind == Scale::Column && !factor ? vector.value : nullptr;
  }
  /// The first or the second half of the columns of x.
  std::optional<Formula> half(bool isSecond) const;
  /// The activation that this applies to x, if it is one.
  std::optional<Activation> activation() const;
};

/// What `op` computes from `operands`, in a GEMM whose C has the type
/// `element`.
std::optional<Formula> evaluate(mlir::Operation *op, ArrayRef<Formula> operands,
                                mlir::Type element);

} // namespace wavetune

#endif // WAVETUNE_OPS_GEMM_LINALG_FORMULA_H
