// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "wavetune/Ops/Gemm/Config.h"

#include "wavetune/Support/Lines.h"

#include "llvm/ADT/StringExtras.h"

#include <any>

using namespace wavetune;

namespace {
struct NamedType {
  ElementType type = {};
  Fp8Kind encoding = Fp8Kind::None;
  bool operator==(const NamedType &) const = default;
};

using TypePair = std::pair<NamedType, NamedType>;

/// `least` is 0 for one size.
struct Rows {
  int64_t least = 0, most = 0;
  bool operator==(const Rows &) const = default;
};

/// The type of rocMLIR's scales, of which we know one.
struct ScaleType {
  bool operator==(const ScaleType &) const = default;
};

/// rocmlirTriton's rank of a line in its list, which is no part of the problem.
struct Priority {
  bool operator==(const Priority &) const = default;
};

/// What a line states.
struct Flags {
  std::optional<TypePair> inputs;
  std::optional<NamedType> output;
  std::optional<bool> transA, transB, transO;
  /// The fields of `visitOptions`, and a bit for each that is given.
  GemmProblem options;
  unsigned givenOptions = 0;
  std::optional<int64_t> g, n, k;
  std::optional<Rows> m;
  /// rocMLIR's way to ask for mx32.
  std::optional<bool> scaledGemm;
  std::optional<ScaleType> scaleTypeA, scaleTypeB;
  std::optional<int64_t> blockSize;
  std::optional<int64_t> calls;
  std::optional<Priority> priority;
  std::optional<bool> supportsSplitK;
};

} // namespace

template <typename Visitor>
static void visitFlags(Flags &flags, Visitor visit) {
  visit("-t", flags.inputs);
  visit("-out_datatype", flags.output);
  visit("-out_dtype", flags.output);
  visit("-transA", flags.transA);
  visit("-transB", flags.transB);
  visit("-transO", flags.transO);
  visit("-g", flags.g);
  visit("-m", flags.m);
  visit("-n", flags.n);
  visit("-k", flags.k);
  unsigned bit = 1;
  visitOptions(flags.options,
               [&]<typename T>(StringRef flag, StringRef, T &field) {
                 std::optional<T> slot;
                 if (flags.givenOptions & bit)
                   slot.emplace(field);
                 visit(flag, slot);
                 field = slot.value_or(field);
                 flags.givenOptions |= slot ? bit : 0;
                 bit *= 2;
               });
  visit("-scaledGemm", flags.scaledGemm);
  visit("-scale_a_dtype", flags.scaleTypeA);
  visit("-scale_b_dtype", flags.scaleTypeB);
  visit("-quantBlockSize", flags.blockSize);
  visit("-calls", flags.calls);
  visit("-perf_priority", flags.priority);
  visit("-supportsSplitK", flags.supportsSplitK);
}

static Error parseValue(StringRef text, NamedType &named) {
  using enum ElementType;
  static const std::pair<StringRef, NamedType> mlirNames[] = {
      {"f8E4M3FN", {FP8, Fp8Kind::Ocp}},
      {"f8E4M3FNUZ", {FP8, Fp8Kind::Fnuz}},
      {"f8E5M2", {BF8, Fp8Kind::Ocp}},
      {"f8E5M2FNUZ", {BF8, Fp8Kind::Fnuz}},
      {"f4E2M1FN", {FP4}}};
  for (auto [name, meaning] : mlirNames) {
    if (text.equals_insensitive(name)) {
      named = meaning;
      return Error::success();
    }
  }
  WT_TRY(named.type, parseElementType(text));
  return Error::success();
}

static Error parseValue(StringRef text, TypePair &types) {
  auto [a, b] = text.split('_');
  WT_CHECK(parseValue(a, types.first));
  return parseValue(text.contains('_') ? b : a, types.second);
}

static Error parseValue(StringRef text, bool &value) {
  value = text == "1" || text.equals_insensitive("true");
  if (value || text == "0" || text.equals_insensitive("false"))
    return Error::success();
  return makeError("expected true, false, 1 or 0, not {0}", quote(text));
}

static Error parseValue(StringRef text, std::optional<bool> &value) {
  return parseValue(text, value.emplace());
}

template <typename Option>
  requires std::is_enum_v<Option>
static Error parseValue(StringRef text, Option &option) {
  ArrayRef<StringRef> names = valueNames(option);
  for (auto [index, name] : llvm::enumerate(names)) {
    if (text.equals_insensitive(name)) {
      option = Option(index);
      return Error::success();
    }
  }
  return makeError("expected {0}{1} or {2}, not {3}",
                   std::is_same_v<Option, Factor> ? "a number, " : "",
                   llvm::join(names.drop_back(), ", "), names.back(),
                   quote(text));
}

static Error parseValue(StringRef text, int64_t &size) {
  if (text.getAsInteger(10, size) || size < 1 || size > GemmProblem::maxSize)
    return makeError("a size must be a whole number from 1 to {0}, not {1}",
                     GemmProblem::maxSize, quote(text));
  return Error::success();
}

static Error parseValue(StringRef text, std::optional<int64_t> &stride) {
  if (text.getAsInteger(10, stride.emplace()) || stride < 0)
    return makeError("a stride must be a whole number from 0 up, not {0}",
                     quote(text));
  return Error::success();
}

/// Every range takes an M of 0 too.
static Error parseValue(StringRef text, Rows &rows) {
  auto [least, most] = text.split(':');
  if (!text.contains(':'))
    return parseValue(text, rows.most);
  WT_CHECK(parseValue(least == "0" ? "1" : least, rows.least));
  return parseValue(most, rows.most);
}

static Error parseValue(StringRef text, ScaleType &) {
  if (text.equals_insensitive("f8E8M0FNU"))
    return Error::success();
  return makeError("the scales of 32 must be f8E8M0FNU, not {0}", quote(text));
}

static Error parseValue(StringRef text, Priority &) {
  if (int64_t rank = 0; text.getAsInteger(10, rank))
    return makeError("expected a whole number, not {0}", quote(text));
  return Error::success();
}

template <typename T>
static Error assign(StringRef flag, StringRef text, std::optional<T> &slot) {
  if (text.empty())
    return makeError("{0} needs a value", flag);
  T value{};
  WT_CHECK(withContext(flag, parseValue(text, value)));
  if (slot && !(*slot == value))
    return makeError("{0} is given twice, with different values", flag);
  slot.emplace(value);
  return Error::success();
}

static Error unknownFlag(StringRef flag) {
  if (flag.equals_insensitive("-perf_config"))
    return makeError("cannot take -perf_config: it holds rocMLIR's parameters, "
                     "which are no part of a problem; remove the flag");
  if (flag.ends_with_insensitive("putFusions"))
    return makeError(
        "cannot take {0}: it stands for a fusion of rocMLIR's; write the "
        "epilogue with -bias and -activation",
        flag);
  Flags flags;
  SmallVector<StringRef> known;
  visitFlags(flags, [&](StringRef name, auto &) { known.push_back(name); });
  return unknownName("flag", flag, known);
}

static Error setFlag(Flags &flags, StringRef flag, StringRef value) {
  if (flag.equals_insensitive("-scaledGemm") && value.empty())
    value = "true";
  // A key says only whether a factor is needed.
  bool isBeta = flag.equals_insensitive("-beta");
  if (double factor = 0; (isBeta || flag.equals_insensitive("-alpha")) &&
                         !value.empty() && !value.getAsDouble(factor)) {
    if (isBeta && errorToBool(setFlag(flags, "-accumulate",
                                      factor == 0 ? "false" : "true")))
      return makeError("-beta {0} contradicts an earlier -beta or -accumulate",
                       value);
    value = factor == 1 || (isBeta && factor == 0) ? "none" : "any";
  }
  std::optional<Error> result;
  visitFlags(flags, [&](StringRef name, auto &slot) {
    if (!result && flag.equals_insensitive(name))
      result = assign(name, value, slot);
  });
  return result ? std::move(*result) : unknownFlag(flag);
}

/// A dash before a digit starts a negative number.
static bool isFlag(StringRef word) {
  return word.size() > 1 && word[0] == '-' && !llvm::isDigit(word[1]) &&
         word[1] != '.';
}

/// Several times faster than `llvm::SplitString`, which an import would feel.
static SmallVector<StringRef, 32> wordsOf(StringRef line) {
  SmallVector<StringRef, 32> words;
  const char *end = line.begin();
  while (true) {
    const char *start = std::find_if_not(end, line.end(), llvm::isSpace);
    if (start == line.end())
      return words;
    end = std::find_if(start, line.end(), llvm::isSpace);
    words.emplace_back(start, end - start);
  }
}

static Expected<Flags> parseFlags(StringRef line) {
  auto words = wordsOf(line);
  Flags flags;
  for (size_t i = 0; i < words.size(); ++i) {
    StringRef word = words[i];
    if (!isFlag(word))
      return makeError("expected a flag such as -m, not {0}; a GEMM is written "
                       "as '-t f16 -m 64 -n 64 -k 64'",
                       quote(word));
    auto [flag, value] = word.drop_front(word.starts_with("--")).split('=');
    if (!word.contains('=') && i + 1 < words.size() && !isFlag(words[i + 1]))
      value = words[++i];
    WT_CHECK(setFlag(flags, flag, value));
  }
  return flags;
}

static ElementType defaultOutput(ElementType input) {
  return byteSize(input) == 1 ? accumulatorType(input) : input;
}

Expected<DataType> wavetune::parseDataType(StringRef text) {
  TypePair types;
  WT_CHECK(parseValue(text, types));
  ElementType input = types.first.type, output = types.second.type;
  if (types.first.encoding != Fp8Kind::None ||
      types.second.encoding != Fp8Kind::None)
    return makeError("{0} names an encoding; give it as --defaults '-t {1}'",
                     quote(text), text);
  DataType type(input);
  if (text.contains('_') && output != defaultOutput(input))
    type.output = output;
  return type;
}

std::optional<ElementType> wavetune::soleType(ArrayRef<DataType> types) {
  if (types.size() != 1 || types.front().output)
    return std::nullopt;
  return types.front().input;
}

static SmallVector<bool, 2> valuesOf(std::optional<bool> flag) {
  if (flag)
    return {*flag};
  return {false, true};
}

static SmallVector<TypePair> inputsOf(const Flags &flags,
                                      ArrayRef<DataType> defaultTypes) {
  static const DataType usualTypes[] = {ElementType::F32, ElementType::F16,
                                        ElementType::I8};
  if (flags.inputs)
    return {*flags.inputs};
  SmallVector<TypePair> inputs;
  for (DataType type : defaultTypes.empty() ? usualTypes : defaultTypes)
    if (TypePair pair({type.input}, {type.input});
        !llvm::is_contained(inputs, pair))
      inputs.push_back(pair);
  return inputs;
}

static SmallVector<ElementType, 2> outputsOf(const Flags &flags,
                                             const GemmProblem &problem,
                                             ArrayRef<DataType> defaultTypes) {
  if (flags.output)
    return {flags.output->type};
  ElementType usual =
      problem.hasScales() ? ElementType::F32 : defaultOutput(problem.aType);
  SmallVector<ElementType, 2> outputs;
  for (DataType type : defaultTypes) {
    ElementType output = type.output.value_or(usual);
    if (type.input == problem.aType && !llvm::is_contained(outputs, output))
      outputs.push_back(output);
  }
  if (outputs.empty())
    outputs.push_back(usual);
  return outputs;
}

static Error setTypes(GemmProblem &problem, TypePair inputs, NamedType output) {
  problem.aType = inputs.first.type;
  problem.bType = inputs.second.type;
  problem.encoding = Fp8Kind::None;
  for (NamedType named : {inputs.first, inputs.second, output}) {
    if (named.encoding == Fp8Kind::None)
      continue;
    if (problem.encoding != Fp8Kind::None && problem.encoding != named.encoding)
      return makeError("no processor mixes the FNUZ and OCP encodings");
    problem.encoding = named.encoding;
  }
  return Error::success();
}

/// Adds the layouts that work, and keeps the objection to the first that does
/// not.
static void addLayouts(const Flags &flags, const GemmProblem &base,
                       std::vector<GemmProblem> &problems,
                       std::string &objection) {
  // Experts' weights are [E,N,K].
  bool isWeight =
      base.groups || base.shuffleB || base.aType == ElementType::FP4;
  for (bool transA :
       valuesOf(isWeight ? flags.transA.value_or(false) : flags.transA)) {
    for (bool transB :
         valuesOf(isWeight ? flags.transB.value_or(true) : flags.transB)) {
      GemmProblem problem = base;
      problem.transA = transA;
      problem.transB = transB;
      Error error = problem.verifySizes();
      if (!error) {
        problem.normalize();
        error = problem.verifyOptions();
      }
      if (!error)
        problems.push_back(problem);
      else if (std::string text = toString(std::move(error)); objection.empty())
        objection = text;
    }
  }
}

static Error addRocMlirScales(const Flags &flags, GemmProblem &problem) {
  if (!flags.scaledGemm.value_or(false))
    return flags.scaleTypeA || flags.scaleTypeB || flags.blockSize
               ? makeError("the type or block size of scales is given, but no "
                           "scales; add -scaledGemm")
               : Error::success();
  if (flags.blockSize.value_or(32) != 32)
    return makeError("-quantBlockSize must be 32; for blocks of 128, give "
                     "-scale_a block128 -scale_b block128");
  for (Scale *scale : {&problem.scaleA, &problem.scaleB})
    if (Scale given = std::exchange(*scale, Scale::Mx32);
        given != Scale::None && given != Scale::Mx32)
      return makeError(
          "-scaledGemm means mx32 scales; leave it out for others");
  // rocMLIR writes the flag only where it is true.
  if (!problem.shuffleScales)
    problem.transScaleB = problem.transScaleB.value_or(false);
  return Error::success();
}

static Expected<std::vector<GemmProblem>>
expand(const Flags &flags, ArrayRef<DataType> defaultTypes) {
  if (!flags.m || !flags.n || !flags.k)
    return makeError("the size {0} is missing; a GEMM needs -m, -n and -k",
                     !flags.m ? "-m" : (!flags.n ? "-n" : "-k"));
  if (flags.transO.value_or(false))
    return makeError("cannot take -transO true: a transposed output is not "
                     "supported; swap A and B, and transpose both");
  if (flags.supportsSplitK == false)
    return makeError(
        "cannot take -supportsSplitK false: it marks a GEMM inside a "
        "fusion of rocMLIR's; remove the flag to tune the GEMM alone");
  GemmProblem problem = flags.options;
  problem.batch = flags.g.value_or(1);
  problem.leastM = flags.m->least;
  problem.m = flags.m->most;
  problem.n = *flags.n;
  problem.k = *flags.k;
  WT_CHECK(addRocMlirScales(flags, problem));

  std::vector<GemmProblem> problems;
  std::string objection;
  for (TypePair inputs : inputsOf(flags, defaultTypes)) {
    WT_CHECK(setTypes(problem, inputs, flags.output.value_or(NamedType())));
    for (ElementType output : outputsOf(flags, problem, defaultTypes)) {
      problem.cType = output;
      // A type that nobody asked for is not worth a refusal.
      if (!flags.inputs && !flags.output && defaultTypes.empty() &&
          llvm::errorToBool(problem.verifyEpilogue()))
        continue;
      addLayouts(flags, problem, problems, objection);
    }
  }
  if (problems.empty())
    return makeError("{0}", objection);
  return problems;
}

/// Gives `flags` what only `defaults` has, and returns the names of those.
static Expected<SmallVector<StringRef>> supply(Flags &flags,
                                               StringRef defaults) {
  WT_TRY(Flags others, parseFlags(defaults));
  // A line that says whether C is added has settled its beta too.
  constexpr unsigned accumulateBit = 1;
  bool keepsBeta = flags.givenOptions & accumulateBit;
  SmallVector<std::any> values;
  visitFlags(others, [&](StringRef, auto &slot) { values.emplace_back(slot); });
  SmallVector<StringRef> supplied;
  const std::any *value = values.begin();
  visitFlags(flags, [&]<typename Slot>(StringRef name, Slot &slot) {
    if (const auto &given = std::any_cast<const Slot &>(*value++);
        given && !slot && !(keepsBeta && name == "-beta")) {
      slot = given;
      supplied.push_back(name);
    }
  });
  return supplied;
}

Expected<SmallVector<StringRef>> wavetune::flagsSupplied(StringRef line,
                                                         StringRef defaults) {
  WT_TRY(Flags flags, parseFlags(line.split('#').first));
  return supply(flags, defaults);
}

Expected<std::vector<GemmProblem>>
wavetune::parseConfigLine(StringRef line, ArrayRef<DataType> defaultTypes,
                          ArrayRef<StringRef> defaults) {
  line = line.split('#').first.trim();
  if (line.empty())
    return std::vector<GemmProblem>();
  WT_CHECK(checkIsText(line));
  WT_TRY(Flags flags, parseFlags(line));
  for (StringRef more : defaults)
    if (!more.empty())
      WT_CHECK(supply(flags, more).takeError());
  return expand(flags, defaultTypes);
}

Expected<int64_t> wavetune::callsOfLine(StringRef line) {
  if (!line.contains_insensitive("-calls"))
    return 0;
  WT_TRY(Flags flags, parseFlags(line.split('#').first));
  return flags.calls.value_or(0);
}

Expected<GemmProblem> wavetune::parseGemmKey(StringRef key) {
  WT_TRY(auto problems, parseConfigLine(key));
  if (problems.size() != 1)
    return makeError("{0} stands for {1} problems, not one; give -t, -transA, "
                     "-transB and the sizes",
                     quote(key), problems.size());
  // OCP is what the host reads anyway.
  if (problems.front().encoding == Fp8Kind::Ocp)
    problems.front().encoding = Fp8Kind::None;
  return problems.front();
}

/// Such as `f64`, `i4` or `f4E2M1FN`.
static bool looksLikeType(StringRef text) {
  StringRef width = text.ltrim("bfipu");
  return width.size() < text.size() && !width.empty() &&
         llvm::isDigit(width.front());
}

bool wavetune::isOtherTestVector(StringRef line) {
  auto words = wordsOf(line);
  if (words.size() < 2)
    return false;
  if (!isFlag(words.front()))
    return words.front().starts_with_insensitive("conv") && isFlag(words[1]);
  Flags flags;
  int unknownFlags = 0;
  bool unknownType = false;
  for (size_t i = 0; i < words.size(); ++i) {
    StringRef flag = words[i], value;
    if (i + 1 < words.size() && !isFlag(words[i + 1]))
      value = words[++i];
    bool known = false, sound = isFlag(flag);
    bool isNew =
        flag.contains_insensitive("scale") || flag == "-quantBlockSize";
    visitFlags(flags, [&](StringRef name, auto &slot) {
      // Letter case tells a convolution's `-G` and `-K` from a GEMM's sizes.
      if (flag != name || isNew)
        return;
      known = true;
      sound = !llvm::errorToBool(assign(name, value, slot));
    });
    if (!sound && !(known && looksLikeType(value) &&
                    (flag == "-t" || flag.starts_with("-out_"))))
      return false;
    unknownType |= !sound;
    unknownFlags += !known;
  }
  // Other operations have many flags of their own; one or two are slips.
  if (!flags.m || !flags.n || !flags.k)
    return unknownFlags >= 3;
  auto isNamed = [](NamedType named) {
    return named.encoding != Fp8Kind::None || named.type == ElementType::FP4;
  };
  TypePair inputs = flags.inputs.value_or(TypePair());
  unknownType |= isNamed(inputs.first) || isNamed(inputs.second) ||
                 isNamed(flags.output.value_or(NamedType()));
  return unknownFlags > 0 || unknownType || flags.transO.value_or(false) ||
         flags.supportsSplitK == false;
}
