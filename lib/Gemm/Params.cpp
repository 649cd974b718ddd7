// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "wavetune/Gemm/Params.h"

#include "wavetune/Gemm/ParamsPrefix.h"

#include "llvm/ADT/StringExtras.h"

using namespace wavetune;

static constexpr int maxValue = 1 << 20;

static const StringRef scheduleNames[] = {"compiler", "interleave", "pingpong"};
static const StringRef axisNames[] = {"n", "k"};

static ArrayRef<StringRef> labelsOf(Schedule) { return scheduleNames; }
static ArrayRef<StringRef> labelsOf(VectorAxis) { return axisNames; }

template <typename Visitor>
static void visitFields(AmdParams &params, Visitor visit) {
  visit("tile_m", params.tileM);
  visit("tile_n", params.tileN);
  visit("tile_k", params.tileK);
  visit("waves_m", params.wavesM);
  visit("waves_n", params.wavesN);
  visit("instruction", params.instruction);
  visit("lds_buffers", params.ldsBuffers);
  visit("schedule", params.schedule);
  visit("read_batch", params.readBatch);
  visit("swizzle", params.swizzle);
  visit("direct_to_lds", params.directToLds);
  visit("transpose_read", params.transposeRead);
  visit("split_k", params.splitK);
  visit("group_m", params.groupM);
  visit("xcds", params.xcds);
  visit("waves_per_eu", params.wavesPerEu);
}

template <typename Visitor>
static void visitFields(HostParams &params, Visitor visit) {
  visit("axis", params.axis);
  visit("rows", params.rows);
  visit("vectors", params.vectors);
  visit("block_k", params.blockK);
  visit("block_n", params.blockN);
  visit("pack_a", params.packA);
  visit("pack_b", params.packB);
  visit("unroll", params.unroll);
  visit("prefetch", params.prefetch);
  visit("prefetch_block", params.prefetchBlock);
  visit("split_g", params.splitG);
  visit("split_m", params.splitM);
  visit("split_n", params.splitN);
  visit("split_k", params.splitK);
}

template <typename Visitor>
static void visitFields(GemmParams &params, Visitor visit) {
  std::visit([&](auto &kind) { visitFields(kind, visit); }, params);
}

SmallVector<ParamField, 16> wavetune::fieldsOf(const GemmParams &params) {
  SmallVector<ParamField, 16> fields;
  GemmParams copy = params;
  visitFields(copy, [&]<typename T>(StringRef name, T value) {
    fields.push_back({name, int(value), {}});
    if constexpr (std::is_enum_v<T>)
      fields.back().label = labelsOf(value)[int(value)];
  });
  return fields;
}

template <typename T>
static Error parseValue(StringRef name, StringRef text, T &value) {
  if constexpr (std::is_enum_v<T>) {
    ArrayRef<StringRef> labels = labelsOf(value);
    const auto *found = llvm::find(labels, text);
    if (found == labels.end())
      return unknownName(name, text, labels);
    value = T(found - labels.begin());
  } else {
    int limit = std::is_same_v<T, bool> ? 1 : maxValue;
    int number = 0;
    if (text.getAsInteger(10, number) || number < 0 || number > limit)
      return makeError("{0} must be a number from 0 to {1}, not '{2}'", name,
                       limit, text);
    value = T(number);
  }
  return Error::success();
}

Error wavetune::setField(GemmParams &params, StringRef name, StringRef value) {
  std::optional<Error> result;
  SmallVector<StringRef, 16> known;
  visitFields(params, [&](StringRef field, auto &member) {
    known.push_back(field);
    if (field == name)
      result = parseValue(name, value, member);
  });
  return result ? std::move(*result) : unknownName("parameter", name, known);
}

std::string wavetune::toString(const GemmParams &params) {
  std::string text = ownParamsPrefix.str();
  llvm::raw_string_ostream os(text);
  llvm::ListSeparator comma(",");
  for (const ParamField &field : fieldsOf(params)) {
    os << comma << field.name << '=';
    if (field.label.empty())
      os << field.value;
    else
      os << field.label;
  }
  return text;
}

GemmParams wavetune::defaultParams(const Target &target) {
  return target.isHost() ? GemmParams(HostParams()) : GemmParams(AmdParams());
}

Expected<GemmParams> wavetune::parseParams(StringRef text, GemmParams base) {
  std::string lower = text.trim().lower();
  StringRef list = lower;
  list.consume_front(ownParamsPrefix);
  if (list.contains(':'))
    return makeError(
        "'{0}' are not wavetune's parameters, which start with '{1}'", text,
        ownParamsPrefix);
  SmallVector<StringRef, 16> seen;
  for (StringRef item : llvm::split(list, ',')) {
    if (!item.contains('='))
      return makeError("expected NAME=VALUE in the parameters, not '{0}'",
                       item);
    auto [name, value] = item.split('=');
    name = name.trim();
    if (llvm::is_contained(seen, name))
      return makeError("the parameter '{0}' is given twice", name);
    seen.push_back(name);
    WT_CHECK(setField(base, name, value.trim()));
  }
  return base;
}
