// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "wavetune/Ops/Gemm/Linalg/Formula.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Matchers.h"

#include <cmath>
#include <numbers>

using namespace mlir;
using namespace wavetune;

using Result = std::optional<Formula>;

static Formula number(double value) { return {.terms = {{{0, 0}, value}}}; }

Formula Formula::ofResult(const Scaled &x) {
  return {.terms = {{{1, 0}, 1}}, .x = x};
}

Formula Formula::ofConstant(Value value) {
  APFloat real(0.0);
  APInt whole;
  if (matchPattern(value, m_ConstantFloat(&real))) {
    bool inexact = false;
    real.convert(APFloat::IEEEdouble(), APFloat::rmNearestTiesToEven, &inexact);
    return number(real.convertToDouble());
  }
  if (matchPattern(value, m_ConstantInt(&whole)))
    return number(whole.signedRoundToDouble());
  return {};
}

std::optional<double> Formula::constant() const {
  if (timesUp || terms.size() != 1 || !terms.contains({0, 0}))
    return std::nullopt;
  return terms.begin()->second;
}

static bool isX(const Formula &f) {
  return f.terms == Formula::ofResult({}).terms && !f.timesUp;
}

Result Formula::half(bool isSecond) const {
  if (!isX(*this) || x.isGate)
    return std::nullopt;
  Formula part = isSecond ? number(1) : *this;
  part.x = x;
  part.x.isGate = true;
  part.timesUp = isSecond;
  return part;
}

static bool isNear(const Formula &f, const Formula::Terms &wanted,
                   double tolerance) {
  return !f.timesUp &&
         llvm::equal(f.terms, wanted, [&](const auto &a, const auto &b) {
           return a.first == b.first &&
                  std::abs(a.second / b.second - 1) <= tolerance;
         });
}

std::optional<Activation> Formula::activation() const {
  bool isSilu = function == Activation::Silu && !isExponential &&
                terms == Terms{{{1, 1}, 1}};
  if (x.isGate)
    return isSilu && timesUp ? std::optional(Activation::Swiglu) : std::nullopt;
  if (function == Activation::Silu)
    return isSilu ? std::optional(function) : std::nullopt;
  if (isX(*this))
    return Activation::None;
  bool complete = isGelu(function)
                      ? terms == Terms{{{1, 0}, 0.5}, {{1, 1}, 0.5}}
                      : terms == Terms{{{0, 1}, 1}};
  return complete ? std::optional(function) : std::nullopt;
}

/// A formula with no terms yet, if `a` and `b` mean the same by x and t.
static Result common(const Formula &a, const Formula &b) {
  if (a.terms.empty() || b.terms.empty() ||
      (!a.constant() && !b.constant() && a.x != b.x))
    return std::nullopt;
  if ((a.function != b.function || a.isExponential != b.isExponential) &&
      a.function != Activation::None && b.function != Activation::None)
    return std::nullopt;
  return Formula{.x = a.constant() ? b.x : a.x,
                 .function = std::max(a.function, b.function),
                 .isExponential = a.isExponential || b.isExponential};
}

/// Like terms are never merged, since floats that cancel lose what they held.
static Result add(const Formula &a, const Formula &b) {
  for (auto [f, other] : {std::pair(a, &b), std::pair(b, &a)}) {
    if (isX(f) && !f.x.bias && !f.x.isGate && other->columnVector()) {
      f.x.bias = other->columnVector();
      return f;
    }
  }
  Result sum = common(a, b);
  if (!sum || a.timesUp || b.timesUp)
    return std::nullopt;
  sum->terms = a.terms;
  for (const auto &term : b.terms)
    if (!sum->terms.insert(term).second)
      return std::nullopt;
  return sum;
}

/// Fails if `x` has no room for `scale`.
static bool addScale(Scaled &x, const Multiplier &scale) {
  // A tensor's one scale may stand on either side.
  bool isOfB = scale.kind == Scale::Column;
  Multiplier &own = isOfB ? x.scaleB : x.scaleA,
             &other = isOfB ? x.scaleA : x.scaleB;
  if (own && !other && own.kind == Scale::Tensor)
    std::swap(own, other);
  Multiplier &free = own && scale.kind == Scale::Tensor ? other : own;
  return !scale || !std::exchange(free, scale);
}

static Result scale(Formula f, const Formula &by) {
  if (f.vector && by.vector && !f.factor && !by.factor && f.terms.empty() &&
      by.terms.empty())
    return Formula{.vector = f.vector, .factor = by.vector};
  Multiplier first = by.vector;
  // With floats, a constant is rather a part of an activation.
  if (auto constant = by.constant())
    first = {.kind = f.x.isInteger ? Scale::Tensor : Scale::None,
             .constant = *constant};
  if (!first || !isX(f) || f.x.bias || f.x.isGate || !addScale(f.x, first) ||
      !addScale(f.x, by.factor))
    return std::nullopt;
  return f;
}

static Result negate(Formula f) {
  for (auto &term : f.terms)
    term.second = -term.second;
  return f.terms.empty() ? Result() : f;
}

static Result multiply(const Formula &a, const Formula &b) {
  for (const Result &scaled : {scale(a, b), scale(b, a)})
    if (scaled)
      return scaled;
  Result product = common(a, b);
  if (!product || (a.timesUp && b.timesUp))
    return std::nullopt;
  product->timesUp = a.timesUp || b.timesUp;
  for (auto [p, u] : a.terms) {
    for (auto [q, v] : b.terms) {
      std::pair powers(p.first + q.first, p.second + q.second);
      if (powers.first > 3 || powers.second > 1 ||
          !product->terms.emplace(powers, u * v).second)
        return std::nullopt;
    }
  }
  return product;
}

static Result power(const Formula &base, const Formula &exponent) {
  Result square = multiply(base, base);
  if (square && exponent.constant() == 3)
    return multiply(*square, base);
  return exponent.constant() == 2 ? square : std::nullopt;
}

static Formula tOf(const Formula &x, Activation function) {
  return {.terms = {{{0, 1}, 1}}, .x = x.x, .function = function};
}

static Result exponential(const Formula &argument) {
  if (!isNear(argument, {{{1, 0}, -1}}, 0))
    return std::nullopt;
  Formula t = tOf(argument, Activation::Silu);
  t.isExponential = true;
  return t;
}

static Result divide(const Formula &a, const Formula &b) {
  if (std::optional<double> divisor = b.constant())
    return multiply(a, number(1 / *divisor));
  if (!b.isExponential || !isNear(b, {{{0, 0}, 1}, {{0, 1}, 1}}, 0))
    return std::nullopt;
  return multiply(a, tOf(b, Activation::Silu));
}

static Result maximum(const Formula &a, const Formula &b, bool keepsNan) {
  const Formula &x = isX(a) ? a : b, &zero = isX(a) ? b : a;
  if (!isX(x) || zero.constant() != 0)
    return std::nullopt;
  return tOf(x, keepsNan ? Activation::Relu : Activation::ReluNum);
}

static Result compare(arith::CmpFPredicate predicate, const Formula &a,
                      const Formula &b) {
  using enum arith::CmpFPredicate;
  bool above = llvm::is_contained({OGT, OGE, UGT, UGE}, predicate);
  Result relu = maximum(a, b, /*keepsNan=*/true);
  if (!relu || !(above || llvm::is_contained({OLT, OLE, ULT, ULE}, predicate)))
    return std::nullopt;
  return Formula{.x = relu->x,
                 .sign = above == isX(a) ? 1 : -1,
                 .holdsForNan =
                     llvm::is_contained({UGT, UGE, ULT, ULE}, predicate)};
}

static Result select(const Formula &test, const Formula &a, const Formula &b) {
  const Formula &ifAbove = test.sign > 0 ? a : b;
  if (!test.sign || !isX(ifAbove) || ifAbove.x != test.x)
    return std::nullopt;
  return maximum(a, b, isX(test.holdsForNan ? a : b));
}

/// GELU's constants are written to five digits or more, or rounded to C's type.
static Result curve(Activation function, const Formula &argument,
                    FloatType element) {
  double scale = std::sqrt(2 / std::numbers::pi);
  Formula::Terms wanted =
      function == Activation::Gelu
          ? Formula::Terms{{{1, 0}, 1 / std::numbers::sqrt2}}
          : Formula::Terms{{{1, 0}, scale}, {{3, 0}, scale * 0.044715}};
  double rounding = std::ldexp(1, 1 - int(element.getFPMantissaWidth()));
  if (!isNear(argument, wanted, std::max(1e-5, rounding)))
    return std::nullopt;
  return tOf(argument, function);
}

Result wavetune::evaluate(Operation *op, ArrayRef<Formula> in, Type element) {
  if (op->getNumResults() != 1)
    return std::nullopt;
  if (isa<arith::ConstantOp>(op))
    return Formula::ofConstant(op->getResult(0));
  auto real = dyn_cast<FloatType>(element);
  if (!real || in.empty())
    return std::nullopt;
  if (auto test = dyn_cast<arith::CmpFOp>(op))
    return compare(test.getPredicate(), in[0], in[1]);

  // A narrower type would round where the kernel does not.
  auto type = dyn_cast<FloatType>(op->getResult(0).getType());
  if (!type || (type != real && type.getWidth() <= real.getWidth()))
    return std::nullopt;
  if (isa<arith::ExtFOp, arith::TruncFOp>(op))
    return in[0];
  if (isa<arith::SIToFPOp>(op) && type.isF32() && isX(in[0]))
    return in[0];
  if (isa<arith::NegFOp>(op))
    return negate(in[0]);
  if (isa<math::ExpOp>(op))
    return exponential(in[0]);
  if (isa<arith::DivFOp>(op))
    return divide(in[0], in[1]);
  if (isa<arith::AddFOp>(op))
    return add(in[0], in[1]);
  if (isa<arith::MulFOp>(op))
    return multiply(in[0], in[1]);
  if (isa<math::PowFOp, math::FPowIOp>(op))
    return power(in[0], in[1]);
  if (isa<arith::MaximumFOp, arith::MaxNumFOp>(op))
    return maximum(in[0], in[1], isa<arith::MaximumFOp>(op));
  if (isa<arith::SelectOp>(op))
    return select(in[0], in[1], in[2]);
  if (isa<math::ErfOp>(op))
    return curve(Activation::Gelu, in[0], real);
  if (isa<math::TanhOp>(op))
    return curve(Activation::GeluTanh, in[0], real);

  std::optional<double> last = in.back().constant();
  if (last && isa<math::SqrtOp>(op))
    return number(std::sqrt(*last));
  if (last && isa<math::RsqrtOp>(op))
    return number(1 / std::sqrt(*last));
  return std::nullopt;
}
