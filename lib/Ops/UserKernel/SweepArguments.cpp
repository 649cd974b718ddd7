// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "SweepArguments.h"

#include "wavetune/Core/Npy.h"
#include "wavetune/Support/Lines.h"

#include "llvm/ADT/APFloat.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace wavetune;
using llvm::APFloat;

constexpr int64_t maxElements = int64_t(1) << 40;

static Expected<uint64_t> readFloatBits(const YamlNode &node,
                                        ElementType type) {
  // APFloat overruns its stack on tens of thousands of digits.
  constexpr size_t maxDigits = 1024;
  if (node.text.size() > maxDigits)
    return node.error("a number may have at most {0} characters", maxDigits);
  std::string text = StringRef(node.text).lower();
  // YAML spells these with a dot.
  if (llvm::is_contained<std::initializer_list<StringRef>>(
          {".inf", "-.inf", ".nan"}, text))
    llvm::erase(text, '.');
  APFloat value(semantics(type, Fp8Kind::None));
  std::optional<APFloat::opStatus> status = llvm::expectedToOptional(
      value.convertFromString(text, APFloat::rmNearestTiesToEven));
  if (!status || (*status & APFloat::opOverflow) ||
      ((*status & APFloat::opUnderflow) && value.isZero()))
    return node.mustBe("a number that fits " + toString(type));
  return value.bitcastToAPInt().getZExtValue();
}

static Expected<uint64_t> readIntegerBits(const YamlNode &node,
                                          ElementType type) {
  StringRef name = toString(type), text = node.text;
  int width = 8 * byteSize(type);
  bool isSigned = name.starts_with("i"), negative = text.consume_front("-");
  int64_t least = isSigned ? llvm::minIntN(width) : 0;
  uint64_t most = isSigned ? llvm::maxIntN(width) : llvm::maxUIntN(width);
  uint64_t magnitude = 0;
  unsigned radix = text.consume_front_insensitive("0x") ? 16 : 10;
  if (text.getAsInteger(radix, magnitude) ||
      magnitude > (negative ? -static_cast<uint64_t>(least) : most))
    return node.mustBe(llvm::formatv(
        "a whole number that fits {0} ({1} to {2})", name, least, most));
  return (negative ? -magnitude : magnitude) & llvm::maxUIntN(width);
}

static Expected<uint64_t> readBits(const YamlNode &node, ElementType type) {
  return !isInteger(type) ? readFloatBits(node, type)
                          : readIntegerBits(node, type);
}

static Expected<ElementType> readType(const YamlNode &argument) {
  WT_TRY(const YamlNode &type, argument.require("type"));
  using enum ElementType;
  static const ElementType types[] = {I8,  U8,  I16, U16,  I32, U32,
                                      I64, U64, F16, BF16, F32, F64};
  WT_TRY(size_t index,
         type.asOneOf(llvm::map_to_vector(
             types, [](ElementType each) { return toString(each); })));
  return types[index];
}

static Error refuseBeside(const YamlNode &argument, StringRef given,
                          ArrayRef<StringRef> others) {
  for (StringRef other : others)
    if (const YamlNode *found = argument.find(other))
      return found->error("'{0}' does not go with '{1}'; keep one", other,
                          given);
  return Error::success();
}

static bool isExpression(const YamlNode &node, ArrayRef<Parameter> parameters) {
  StringRef text = StringRef(node.text).ltrim("+-");
  return node.kind == YamlNode::Scalar && !text.empty() &&
         (text.find_first_of("+*/(") != StringRef::npos ||
          (!parameters.empty() &&
           (!llvm::isDigit(text.front()) ||
            text.find_first_of(" -%<>") != StringRef::npos)));
}

Expected<int64_t>
SizeReader::read(const YamlNode &node, int64_t least, int64_t most,
                 std::function<void(KernelWorkload &, int64_t)> set) {
  if (!isExpression(node, parameters))
    return node.asInteger(least, most);
  WT_TRY(Expression expression,
         Expression::parse(node.text, parameters, node.place()));
  int64_t value = 0;
  KernelWorkload unused;
  LaunchSize size = {expression, least, most,
                     [&](KernelWorkload &, int64_t number) { value = number; }};
  WT_TRY(std::string reason,
         applySizes(unused, size, std::vector<uint16_t>(parameters.size()), 1));
  if (!reason.empty())
    return makeError("{0}", reason);
  size.set = std::move(set);
  sizes.push_back(std::move(size));
  return value;
}

/// Finds the argument that is being read in a copy of its workload.
using FindArgument = std::function<KernelArgument &(KernelWorkload &)>;

static Expected<ScalarArgument>
readScalar(const YamlNode &node, SizeReader &reader, const FindArgument &find) {
  WT_CHECK(refuseBeside(node, "value",
                        {"count", "fill", "range", "file", "tolerance"}));
  WT_TRY(ElementType type, readType(node));
  const YamlNode &value = *node.find("value");
  if (!isInteger(type) || !isExpression(value, reader.parameters)) {
    WT_TRY(uint64_t bits, readBits(value, type));
    return ScalarArgument{type, bits};
  }
  // An expression is exact up to 2^53.
  int width = std::min(8 * byteSize(type), 53);
  uint64_t mask = llvm::maxUIntN(8UL * byteSize(type));
  bool isSigned = toString(type).starts_with("i");
  auto set = [=](KernelWorkload &workload, int64_t number) {
    std::visit([&](auto &argument) { argument.bits = number & mask; },
               find(workload).value);
  };
  WT_TRY(int64_t number, reader.read(value, isSigned ? llvm::minIntN(width) : 0,
                                     isSigned ? llvm::maxIntN(width)
                                              : int64_t(llvm::maxUIntN(width)),
                                     set));
  return ScalarArgument{type, number & mask};
}

static Error readFileBuffer(const YamlNode &node, StringRef directory,
                            BufferArgument &buffer) {
  WT_CHECK(refuseBeside(node, "file", {"fill", "range"}));
  const YamlNode &file = *node.find("file");
  WT_TRY(buffer.file, readPath(file, directory));
  Expected<NpyHeader> header = readNpyHeader(buffer.file);
  if (!header)
    return withContext(file.place(), header.takeError());
  if (header->count == 0)
    return file.error("{0} has no elements", quote(file.text));
  buffer.fill = BufferArgument::File;
  buffer.type = header->type;
  buffer.count = header->count;
  if (const YamlNode *type = node.find("type");
      type && !toString(buffer.type).equals_insensitive(type->text))
    return type->mustBe(toString(buffer.type) + ", as in " + quote(file.text));
  if (const YamlNode *count = node.find("count");
      count && count->text != std::to_string(buffer.count))
    return count->mustBe(llvm::Twine(buffer.count) + ", as in " +
                         quote(file.text));
  return Error::success();
}

static Error readRange(const YamlNode &range, BufferArgument &buffer) {
  if (buffer.fill != BufferArgument::Random)
    return range.error("'range' needs 'fill: random'");
  if (range.kind != YamlNode::List || range.children.size() != 2)
    return range.mustBe("[LOW, HIGH]");
  for (const YamlNode &end : range.children)
    WT_CHECK(readBits(end, buffer.type).takeError());
  WT_TRY(buffer.low, range.children[0].asNumber());
  WT_TRY(buffer.high, range.children[1].asNumber());
  if (buffer.low > buffer.high)
    return range.error("'range' is backwards; write [LOW, HIGH]");
  return Error::success();
}

static Error readFilledBuffer(const YamlNode &node, BufferArgument &buffer,
                              SizeReader &reader, const FindArgument &find) {
  const YamlNode *count = node.find("count");
  if (!count)
    return node.error("an argument needs 'value' for a scalar, or 'count' or "
                      "'file' for a buffer");
  WT_TRY(buffer.type, readType(node));
  WT_TRY(buffer.count,
         reader.read(*count, 1, maxElements,
                     [find](KernelWorkload &workload, int64_t number) {
                       std::get<BufferArgument>(find(workload).value).count =
                           number;
                     }));
  if (const YamlNode *fill = node.find("fill")) {
    WT_TRY(size_t index, fill->asOneOf({"zero", "random"}));
    buffer.fill = index == 0 ? BufferArgument::Zero : BufferArgument::Random;
  }
  const YamlNode *range = node.find("range");
  return range ? readRange(*range, buffer) : Error::success();
}

static Expected<BufferArgument> readBuffer(const YamlNode &node,
                                           StringRef directory,
                                           SizeReader &reader,
                                           const FindArgument &find) {
  BufferArgument buffer{};
  WT_CHECK(node.find("file") ? readFileBuffer(node, directory, buffer)
                             : readFilledBuffer(node, buffer, reader, find));
  if (const YamlNode *tolerance = node.find("tolerance")) {
    WT_TRY(double allowed, tolerance->asNumber());
    if (allowed < 0)
      return tolerance->mustBe("0 or more");
    buffer.tolerance = allowed;
  }
  return buffer;
}

Expected<std::string> wavetune::readPath(const YamlNode &node,
                                         StringRef directory) {
  WT_TRY(std::string text, node.asText());
  llvm::SmallString<128> path;
  llvm::sys::fs::expand_tilde(text, path);
  llvm::sys::path::make_absolute(directory, path);
  llvm::sys::path::remove_dots(path);
  return path.str().str();
}

static Expected<KernelArgument>
readArgument(const YamlNode &node, std::string name, StringRef directory,
             SizeReader &reader, const FindArgument &find) {
  WT_CHECK(node.checkKeys("argument", {"name", "type", "value", "count", "fill",
                                       "range", "file", "tolerance"}));
  KernelArgument argument = {node.place(), std::move(name)};
  if (const YamlNode *given = node.find("name")) {
    WT_TRY(argument.name, given->asText());
  }
  if (node.find("value")) {
    WT_TRY(argument.value, readScalar(node, reader, find));
  } else {
    WT_TRY(argument.value, readBuffer(node, directory, reader, find));
  }
  return argument;
}

Expected<std::vector<KernelArgument>>
wavetune::readArguments(const YamlNode &list, StringRef directory,
                        SizeReader &reader) {
  std::vector<KernelArgument> arguments;
  for (const YamlNode &node : list.items()) {
    size_t index = arguments.size();
    WT_TRY(arguments.emplace_back(),
           readArgument(node, "arg" + std::to_string(index), directory, reader,
                        [index](KernelWorkload &workload) -> KernelArgument & {
                          return workload.arguments[index];
                        }));
  }
  return arguments;
}

Expected<std::vector<KernelArgument>>
wavetune::readGlobals(const YamlNode &map, StringRef directory,
                      SizeReader &reader) {
  if (map.kind != YamlNode::Map)
    return map.mustBe("a map, such as {radius: {type: i32, value: 3}}");
  std::vector<KernelArgument> globals;
  for (const YamlNode &node : map.children) {
    size_t index = globals.size();
    WT_TRY(KernelArgument global,
           readArgument(node, node.key, directory, reader,
                        [index](KernelWorkload &workload) -> KernelArgument & {
                          return workload.globals[index];
                        }));
    if (const auto *scalar = std::get_if<ScalarArgument>(&global.value))
      global.value = BufferArgument{.type = scalar->type,
                                    .count = 1,
                                    .fill = BufferArgument::Repeated,
                                    .bits = scalar->bits};
    globals.push_back(std::move(global));
  }
  return globals;
}
