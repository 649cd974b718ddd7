// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "wavetune/Ops/Gemm/Problem.h"

#include "wavetune/Ops/Gemm/Ranges.h"
#include "wavetune/Ops/Gemm/Storage.h"

#include "llvm/ADT/STLExtras.h"

using namespace wavetune;

ArrayRef<StringRef> wavetune::valueNames(Activation) {
  static const StringRef names[] = {"none",     "relu", "gelu",  "gelu_tanh",
                                    "relu_num", "silu", "swiglu"};
  return names;
}

ArrayRef<StringRef> wavetune::valueNames(Scale) {
  static const StringRef names[] = {"none",   "tensor",   "row",
                                    "column", "block128", "mx32"};
  return names;
}

ArrayRef<StringRef> wavetune::valueNames(Factor) {
  static const StringRef names[] = {"none", "any"};
  return names;
}

std::optional<Activation> wavetune::parseActivation(StringRef name) {
  for (auto [index, known] : llvm::enumerate(valueNames(Activation())))
    if (name.equals_insensitive(known))
      return Activation(index);
  return std::nullopt;
}

GemmProblem GemmProblem::at(int64_t rows) const {
  GemmProblem one = *this;
  one.m = rows;
  one.leastM = hasRange() ? rows : 0;
  return one;
}

bool GemmProblem::isPlain() const {
  return aType != ElementType::FP4 && bType != ElementType::FP4 &&
         cType != ElementType::FP4 && activation < Activation::Silu &&
         *this == GemmProblem{aType,  bType,      cType, batch,
                              m,      n,          k,     transA,
                              transB, accumulate, bias,  activation};
}

double GemmProblem::flops() const {
  if (!hasRange())
    return 2.0 * double(batch * m * n) * double(k);
  SmallVector<int64_t> rows = timedRows(*this);
  return 2.0 * double(batch * n) * double(k) * double(llvm::sum_of(rows)) /
         double(rows.size());
}

static StringRef nameOf(ElementType type, Fp8Kind encoding) {
  if (!isFloat8(type) || encoding != Fp8Kind::Fnuz)
    return toString(type);
  return type == ElementType::FP8 ? "f8E4M3FNUZ" : "f8E5M2FNUZ";
}

std::string GemmProblem::inputTypes() const {
  if (aType == bType)
    return nameOf(aType, encoding).str();
  return (nameOf(aType, encoding) + "_" + nameOf(bType, encoding)).str();
}

std::string GemmProblem::rowsText() const {
  return (hasRange() ? std::to_string(leastM) + ":" : "") + std::to_string(m);
}

/// An option's value, and what follows its tag in a symbol.
template <typename T>
static std::pair<std::string, std::string> spell(T value) {
  if constexpr (std::is_same_v<T, bool>)
    return {value ? "true" : "false", ""};
  else if constexpr (std::is_same_v<T, Factor>)
    return {valueNames(value)[size_t(value)].str(), ""};
  else if constexpr (std::is_enum_v<T>)
    return {valueNames(value)[size_t(value)].str(),
            valueNames(value)[size_t(value)].str()};
  else if constexpr (std::is_same_v<T, int64_t>)
    return {value ? std::to_string(value) : "", std::to_string(value)};
  else if (!value)
    return {};
  else if constexpr (std::is_same_v<T, std::optional<bool>>)
    return {spell(*value).first, std::to_string(*value)};
  else
    return {std::to_string(*value), std::to_string(*value)};
}

SmallVector<GemmProblem::Option> GemmProblem::options() const {
  SmallVector<Option> all;
  visitOptions(*this, [&]<typename T>(StringRef flag, StringRef tag, T value) {
    auto [text, suffix] = spell(value);
    all.push_back({flag, text, value == T() ? "" : tag.str() + suffix});
  });
  return all;
}

std::string GemmProblem::key() const {
  std::string text;
  llvm::raw_string_ostream(text)
      << "-t " << inputTypes() << " -out_datatype " << nameOf(cType, encoding)
      << " -transA " << (transA ? "true" : "false") << " -transB "
      << (transB ? "true" : "false") << " -g " << batch << " -m " << rowsText()
      << " -n " << n << " -k " << k;
  visitOptions(*this, [&]<typename T>(StringRef flag, StringRef, T value) {
    if (value != T())
      text += " " + flag.str() + " " + spell(value).first;
  });
  return text;
}

std::string GemmProblem::symbol() const {
  std::string text = llvm::formatv(
      "gemm_{0}_{1}_{2}{3}_g{4}_m{5}{6}_n{7}_k{8}", inputTypes(),
      toString(cType), transA ? "t" : "n", transB ? "t" : "n", batch,
      hasRange() ? std::to_string(leastM) + "to" : "", m, n, k);
  for (const Option &option : options())
    if (!option.tag.empty())
      text += "_" + option.tag;
  return text;
}

bool GemmProblem::has(Argument argument) const {
  const bool optional[] = {
      bias,       scaleA != Scale::None, scaleB != Scale::None, groups != 0,
      hasRange(), alpha != Factor::None, beta != Factor::None};
  return argument < Bias || optional[argument - Bias];
}

size_t GemmProblem::positionOf(Argument argument) const {
  size_t position = 0;
  for (int earlier = A; earlier < argument; ++earlier)
    position += has(Argument(earlier));
  return position;
}

GemmProblem::Argument GemmProblem::argumentAt(size_t position) const {
  int argument = A;
  while (positionOf(Argument(argument)) < position || !has(Argument(argument)))
    ++argument;
  return Argument(argument);
}

Operands GemmProblem::operands() const {
  using enum ElementType;
  Operands all = {
      storageOf(*this, A).describe("a", "A", Operand::In),
      storageOf(*this, B).describe("b", "B", Operand::In),
      storageOf(*this, C).describe("c", "C",
                                   accumulate ? Operand::InOut : Operand::Out),
      {"workspace", "the workspace", Operand::Workspace, sumType()}};
  if (has(Bias))
    all.push_back({"bias", "the bias", Operand::In, cType, {n}});
  if (has(Bias) && groups)
    all.back().sizes = {groups, n};
  if (has(ScaleA))
    all.push_back(storageOf(*this, ScaleA)
                      .describe("scale_a", "the scale of A", Operand::In));
  if (has(ScaleB))
    all.push_back(storageOf(*this, ScaleB)
                      .describe("scale_b", "the scale of B", Operand::In));
  if (has(Ends))
    all.push_back(
        {"ends", "the list of group ends", Operand::In, I32, {groups}});
  if (has(M))
    all.push_back({"m", "M", Operand::Size, I64, {1}});
  if (has(Alpha))
    all.push_back({"alpha", "alpha", Operand::Scalar, F32, {1}});
  if (has(Beta))
    all.push_back({"beta", "beta", Operand::Scalar, F32, {1}});
  return all;
}
