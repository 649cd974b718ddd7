// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Protocol.h"

#include <ranges>

using namespace wavetune;

namespace json = llvm::json;

static Error garbled() {
  return makeError("a message to or from wavetune-runner is garbled; check "
                   "that it comes from the same build as wavetune");
}

Message wavetune::pack(const DeviceInfo &info) {
  return {llvm::json::Object{{"num_cu", info.target.numCu()},
                             {"num_xcd", info.target.numXcd()},
                             {"gpus", llvm::json::Array(info.gpus)}},
          {info.target.str(), info.name, info.runtime, info.stem, info.id}};
}

Expected<DeviceInfo> wavetune::unpackDeviceInfo(const Message &message) {
  const llvm::json::Array *gpus = message.fields.getArray("gpus");
  if (message.blobs.size() != 5 || !gpus)
    return garbled();
  WT_TRY(Target target, Target::parse(message.blobs[0]));
  WT_TRY(target, target.withCounts(message.fields.getInteger("num_cu"),
                                   message.fields.getInteger("num_xcd")));
  return DeviceInfo{
      target, message.blobs[1], message.blobs[2], message.blobs[3],
      *gpus,  message.blobs[4]};
}

static void visitFields(Launch &value, auto visit) {
  visit("symbol", value.symbol);
  visit("grid", value.grid);
  visit("block", value.block);
  visit("growth.blocks", value.growth.blocks);
  visit("growth.unit", value.growth.unit);
  visit("growth.fixed", value.growth.fixed);
}

static void visitFields(Candidate &value, auto visit) {
  visit("code", value.code);
  visit("plan.launches", value.plan.launches);
  visit("plan.workspaceBytes", value.plan.workspaceBytes);
}

static void visitFields(Timing &value, auto visit) {
  visit("microseconds", value.microseconds);
  visit("spread", value.spread);
  visit("samples", value.samples);
  visit("coldCaches", value.coldCaches);
}

static void visitFields(ScalarArgument &value, auto visit) {
  visit("type", value.type);
  visit("bits", value.bits);
}

static void visitFields(BufferArgument &value, auto visit) {
  visit("type", value.type);
  visit("count", value.count);
  visit("fill", value.fill);
  visit("low", value.low);
  visit("high", value.high);
  visit("file", value.file);
  visit("tolerance", value.tolerance);
  visit("leastTolerance", value.leastTolerance);
  visit("bits", value.bits);
  visit("mostCount", value.mostCount);
}

static void visitFields(KernelArgument &value, auto visit) {
  visit("name", value.name);
  visit("value", value.value);
}

static void visitFields(KernelWorkload &value, auto visit) {
  visit("grid", value.grid);
  visit("block", value.block);
  visit("dynamicLdsBytes", value.dynamicLdsBytes);
  visit("arguments", value.arguments);
  visit("globals", value.globals);
  visit("symbol", value.symbol);
  visit("code", value.code);
}

static void visitFields(Calibration &value, auto visit) {
  visit("tolerances", value.tolerances);
  visit("notes", value.notes);
}

static void visitFields(ReferenceKernel &value, auto visit) {
  visit("probe.launch", value.probe.launch);
  visit("probe.input.bytes", value.probe.input.bytes);
  visit("probe.input.pattern", value.probe.input.pattern);
  visit("probe.output.bytes", value.probe.output.bytes);
  visit("probe.output.pattern", value.probe.output.pattern);
  visit("probe.copies", value.probe.copies);
  visit("code", value.code);
}

template <typename T, template <typename...> class Template>
constexpr bool isA = false;
template <template <typename...> class Template, typename... Args>
constexpr bool isA<Template<Args...>, Template> = true;

/// JSON has neither arbitrary bytes nor infinity. So a string is the position
/// of a blob, and a double is its bits.
template <typename T>
static json::Value write(T &value, std::vector<std::string> &blobs) {
  auto writeOne = [&](auto &part) { return write(part, blobs); };
  if constexpr (std::is_same_v<T, std::string>) {
    blobs.push_back(std::move(value));
    return blobs.size() - 1;
  } else if constexpr (std::is_same_v<T, double>) {
    return llvm::bit_cast<int64_t>(value);
  } else if constexpr (std::is_scalar_v<T>) {
    return int64_t(value);
  } else if constexpr (isA<T, std::optional>) {
    return value ? writeOne(*value) : nullptr;
  } else if constexpr (isA<T, std::variant>) {
    return json::Object{
        {std::to_string(value.index()), std::visit(writeOne, value)}};
  } else if constexpr (std::ranges::range<T>) {
    return json::Array(llvm::map_range(value, writeOne));
  } else {
    json::Object fields;
    visitFields(value, [&](StringRef name, auto &field) {
      fields[name] = writeOne(field);
    });
    return fields;
  }
}

template <typename T>
static bool read(const json::Value *from, ArrayRef<std::string> blobs,
                 T &value) {
  if (!from)
    return false;
  std::optional<int64_t> number = from->getAsInteger();
  const json::Object *fields = from->getAsObject();
  bool isSound = true;
  if constexpr (std::is_same_v<T, std::string>) {
    isSound = size_t(number.value_or(-1)) < blobs.size();
    value = isSound ? blobs[*number] : "";
  } else if constexpr (std::is_same_v<T, double>) {
    isSound = number.has_value();
    value = llvm::bit_cast<double>(number.value_or(0));
  } else if constexpr (std::is_scalar_v<T>) {
    isSound = number.has_value();
    value = T(number.value_or(0));
  } else if constexpr (isA<T, std::optional>) {
    isSound = from->getAsNull() || read(from, blobs, value.emplace());
  } else if constexpr (isA<T, std::variant>) {
    static_assert(std::variant_size_v<T> == 2);
    isSound =
        fields && (read(fields->get("0"), blobs, value.template emplace<0>()) ||
                   read(fields->get("1"), blobs, value.template emplace<1>()));
  } else if constexpr (std::ranges::range<T>) {
    const json::Array *items = from->getAsArray();
    if constexpr (isA<T, std::vector>)
      value.resize(items ? items->size() : 0);
    isSound = items && items->size() == value.size();
    for (size_t i = 0; isSound && i < value.size(); ++i)
      isSound = read(&(*items)[i], blobs, value[i]);
  } else {
    visitFields(value, [&](StringRef name, auto &field) {
      isSound = isSound && fields && read(fields->get(name), blobs, field);
    });
  }
  return isSound;
}

template <typename T>
Message wavetune::pack(T value) {
  Message message;
  message.fields["value"] = write(value, message.blobs);
  return message;
}

template <typename T>
Expected<T> wavetune::unpack(const Message &message) {
  T value;
  if (!read(message.fields.get("value"), message.blobs, value))
    return garbled();
  return value;
}

// NOLINTBEGIN(bugprone-macro-parentheses)
#define TRAVELS(T)                                                             \
  template Message wavetune::pack(T);                                          \
  template Expected<T> wavetune::unpack(const Message &);
// NOLINTEND(bugprone-macro-parentheses)

TRAVELS(double)
TRAVELS(Calibration)
TRAVELS(Candidate)
TRAVELS(KernelWorkload)
TRAVELS(ReferenceKernel)
TRAVELS(std::vector<Timing>)
