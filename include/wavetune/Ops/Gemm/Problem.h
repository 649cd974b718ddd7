// A matrix multiplication, and the key that it is stored under.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_OPS_GEMM_PROBLEM_H
#define WAVETUNE_OPS_GEMM_PROBLEM_H

#include "wavetune/Core/Problem.h"

#include <optional>
#include <string>

namespace wavetune {

/// `Gelu` is x (1 + erf(x / sqrt 2)) / 2, and `GeluTanh` its usual
/// approximation, x (1 + tanh(sqrt(2 / pi) (x + 0.044715 x^3))) / 2. `Silu` is
/// x / (1 + exp(-x)). `Swiglu` multiplies the SiLU of each of the first n / 2
/// columns by the column n / 2 further on. All keep a NaN, except `ReluNum`, a
/// ReLU that gives 0 for it as `maxnumf` does.
enum class Activation : uint8_t {
  None,
  Relu,
  Gelu,
  GeluTanh,
  ReluNum,
  Silu,
  Swiglu
};

inline bool isGelu(Activation activation) {
  return activation == Activation::Gelu || activation == Activation::GeluTanh;
}

/// Whether it takes an exponential, and so is neither exact nor cheap.
inline bool isSmooth(Activation activation) {
  return isGelu(activation) || activation >= Activation::Silu;
}

/// What one scale of A or B stands for. `Block128` is 128 of K in a row of A,
/// or in 128 columns of B. `Mx32` is 32 of K in a row or column, and an `E8M0`.
enum class Scale : uint8_t { None, Tensor, Row, Column, Block128, Mx32 };

/// An alpha or a beta: none, or an argument.
enum class Factor : uint8_t { None, Any };

/// The names of an option's values, in the order of its enumerators.
ArrayRef<StringRef> valueNames(Activation);
ArrayRef<StringRef> valueNames(Scale);
ArrayRef<StringRef> valueNames(Factor);

inline StringRef toString(Activation activation) {
  return valueNames(activation)[size_t(activation)];
}

/// The inverse, in any letter case.
std::optional<Activation> parseActivation(StringRef name);

/// C[batch,m,n] = activation(alpha scaled(A[batch,m,k] x B[batch,k,n]) + beta C
/// + bias[n]), all row-major. With `transA`, A is stored as [batch,k,m]; with
/// `transB`, B as [batch,n,k]. Storage.h says where each element lies.
struct GemmProblem {
  ElementType aType = ElementType::F32;
  ElementType bType = ElementType::F32;
  ElementType cType = ElementType::F32;
  int64_t batch = 1;
  int64_t m = 1;
  int64_t n = 1;
  int64_t k = 1;
  bool transA = false;
  bool transB = false;
  /// C += AB, as in `linalg`, and not C = AB.
  bool accumulate = false;
  /// The epilogue is computed in f32 and rounded once. The bias is `n` elements
  /// of C's type, for all batches, or for each group.
  bool bias = false;
  Activation activation = Activation::None;
  /// A beta goes with `accumulate`. Where it is 0, C's old values are ignored.
  Factor alpha = Factor::None, beta = Factor::None;

  /// If not 0, M is an argument, from this up to `m`.
  int64_t leastM = 0;
  /// The elements from one stored row to the next; 0 if they are dense.
  int64_t lda = 0, ldb = 0, ldc = 0;
  /// The same between the matrices of a batch, where 0 shares an input.
  std::optional<int64_t> strideA = {}, strideB = {}, strideC = {};

  Scale scaleA = Scale::None, scaleB = Scale::None;
  /// As `transA` and `transB`, for block scales; absent for the usual order.
  std::optional<bool> transScaleA = {}, transScaleB = {};
  /// Whether B, and `Mx32` scales, are in AITER's shuffled orders.
  bool shuffleB = false, shuffleScales = false;

  /// If not 0, B has this many matrices, and an operand says at which row of A
  /// the group of each ends. Rows past the last group are left alone.
  int64_t groups = 0;

  /// Whether B has been packed for the host. `transB`, `ldb` and `strideB`
  /// then describe what it was packed from.
  bool packedB = false;

  /// That of 8-bit floats, if it is named. Only the host has a choice.
  Fp8Kind encoding = Fp8Kind::None;

  /// The largest value of a size, and the most elements in one tensor.
  static constexpr int64_t maxSize = INT32_MAX;
  static constexpr int64_t maxElements = int64_t(1) << 44;
  static constexpr int64_t maxGroups = 1024;

  /// Fails on a size that is not positive or is past a limit above. The other
  /// members assume that it has passed.
  Error verifySizes() const;
  /// Fails on an epilogue with an integer C.
  Error verifyEpilogue() const;

  /// Fails, with the cure, on options that do not go together.
  Error verifyOptions() const;

  /// Takes out the options that state only what is usual.
  void normalize();

  bool hasRange() const { return leastM != 0; }
  /// Whether the rows that meet one matrix of B are known only at run time.
  bool hasVariableRows() const { return hasRange() || groups; }
  /// A range's problem at one of its M.
  GemmProblem at(int64_t rows) const;
  GemmProblem withPackedB(bool packed) const {
    GemmProblem other = *this;
    other.packedB = packed;
    return other;
  }

  bool hasScales() const {
    return scaleA != Scale::None || scaleB != Scale::None;
  }
  /// Whether scales change along K. Then both operands have the same kind.
  bool hasBlockScales() const { return scaleA >= Scale::Block128; }
  bool isGated() const { return activation == Activation::Swiglu; }
  int64_t columnsOfC() const { return isGated() ? n / 2 : n; }
  /// K in the elements of A and B, each of which may hold two numbers.
  int64_t storedK() const { return aType == ElementType::FP4 ? k / 2 : k; }
  /// The type in which products are summed along K.
  ElementType sumType() const {
    return hasBlockScales() ? ElementType::F32 : accumulatorType(aType);
  }

  bool hasFloat8() const {
    return isFloat8(aType) || isFloat8(bType) || isFloat8(cType);
  }
  bool hasEpilogue() const { return bias || activation != Activation::None; }
  /// Whether a sum needs more than to be added to C.
  bool finishesSums() const {
    return hasEpilogue() || alpha != Factor::None || beta != Factor::None ||
           (hasScales() && !hasBlockScales());
  }
  /// Whether it has only what version 2 of the database knows.
  bool isPlain() const;

  /// The one spelling that writers and readers of a database use. It is a
  /// config line as rocMLIR writes it, with the `options` that are set.
  std::string key() const;
  /// M as `-m` spells it: `64`, or `1:64`.
  std::string rowsText() const;

  /// The input types as `-t` spells them: `f16`, or `fp8_bf8` if they differ.
  std::string inputTypes() const;
  /// A C identifier that no other problem has, such as
  /// `gemm_f16_f32_nt_g1_m64_n32_k16`, followed by the tags of its `options`.
  std::string symbol() const;

  /// An option of `visitOptions`, with its value as a config line has it.
  struct Option {
    StringRef flag;
    std::string value;
    /// For a symbol; empty unless the option is set.
    std::string tag;
  };
  SmallVector<Option> options() const;

  /// Of a range, the mean over the M at which it is timed.
  double flops() const;
  /// Without padding.
  int64_t aBytes() const { return batch * m * storedK() * byteSize(aType); }
  int64_t bBytes() const {
    return batch * std::max<int64_t>(groups, 1) * storedK() * n *
           byteSize(bType);
  }
  int64_t cBytes() const { return batch * m * columnsOfC() * byteSize(cType); }

  /// What a kernel may take, in order. It leaves out those that it lacks.
  enum Argument : uint8_t {
    A,
    B,
    C,
    Workspace,
    Bias,
    ScaleA,
    ScaleB,
    Ends,
    M,
    Alpha,
    Beta
  };
  bool has(Argument argument) const;
  size_t positionOf(Argument argument) const;
  Argument argumentAt(size_t position) const;
  Operands operands() const;

  operator AnyProblem() const; // NOLINT(google-explicit-constructor)
  auto operator<=>(const GemmProblem &) const = default;
};

/// Null for a problem of another operation.
const GemmProblem *asGemm(const AnyProblem &problem);

/// Calls `visit` with the flag, the tag in a symbol and the member of each
/// field that a key leaves out at its default, which is zero. Keys, symbols,
/// config lines and CSV files all follow this list. Stored keys fix its order.
template <typename Gemm, typename Visitor>
void visitOptions(Gemm &problem, Visitor visit) {
  visit("-accumulate", "acc", problem.accumulate);
  visit("-bias", "bias", problem.bias);
  visit("-activation", "", problem.activation);
  visit("-alpha", "alpha", problem.alpha);
  visit("-beta", "beta", problem.beta);
  visit("-lda", "lda", problem.lda);
  visit("-ldb", "ldb", problem.ldb);
  visit("-ldc", "ldc", problem.ldc);
  visit("-stride_a", "stridea", problem.strideA);
  visit("-stride_b", "strideb", problem.strideB);
  visit("-stride_c", "stridec", problem.strideC);
  visit("-scale_a", "sa_", problem.scaleA);
  visit("-scale_b", "sb_", problem.scaleB);
  visit("-transScaleA", "tsa", problem.transScaleA);
  visit("-transScaleB", "tsb", problem.transScaleB);
  visit("-shuffleB", "shuffled", problem.shuffleB);
  visit("-shuffleScales", "shuffledscales", problem.shuffleScales);
  visit("-groups", "groups", problem.groups);
  visit("-packedB", "packed", problem.packedB);
}

} // namespace wavetune

#endif // WAVETUNE_OPS_GEMM_PROBLEM_H
