// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "wavetune/Database/Parameters.h"

#include "Rows.h"
#include "wavetune/Support/Lines.h"

#include "llvm/ADT/StringExtras.h"

#include <cmath>

using namespace wavetune;
namespace json = llvm::json;

constexpr StringRef useNames[] = {"macros", "keywords", "environment"};

StringRef wavetune::toString(ParameterUse use) { return useNames[int(use)]; }

Expected<ParameterUse> wavetune::parseParameterUse(StringRef text) {
  WT_TRY(size_t index, parseName("use of parameters", text, useNames));
  return ParameterUse(index);
}

Error wavetune::verifyParameterName(StringRef name) {
  if (name.empty() || llvm::isDigit(name.front()) ||
      name.starts_with("WAVETUNE_") ||
      !llvm::all_of(name, [](char c) { return llvm::isAlnum(c) || c == '_'; }))
    return makeError(
        "{0} cannot name a parameter; use letters, digits and _, and "
        "do not start with a digit or WAVETUNE_",
        quote(name));
  return Error::success();
}

Error wavetune::verifyParameterValue(StringRef value, ParameterUse use) {
  constexpr size_t maxBytes = 256;
  WT_CHECK(verifyText("value", value));
  if (value.size() > maxBytes ||
      llvm::any_of(value, [](unsigned char c) { return c < ' '; }))
    return makeError(
        "a parameter's value is one line of at most {0} bytes, not {1}",
        maxBytes, quote(value));
  if (use == ParameterUse::Macros &&
      (value.rtrim().ends_with("\\") || value.contains("/*") ||
       value.contains("?\?/") || value.contains("R\"")))
    return makeError("the macro's value {0} would run on into the next line",
                     quote(value));
  return Error::success();
}

json::Value wavetune::typedValue(StringRef text) {
  if (text.equals_insensitive("true") || text.equals_insensitive("false"))
    return text.equals_insensitive("true");
  if (int64_t whole = 0; !text.getAsInteger(10, whole))
    return std::to_string(whole) == text ? json::Value(whole) : text.str();
  if (double real = 0;
      text.find_first_not_of("0123456789.eE+-") == StringRef::npos &&
      !text.empty() && llvm::to_float(text, real) && std::isfinite(real))
    return real;
  return text.str();
}

json::Object wavetune::toJson(const ParameterValues &values) {
  json::Object object;
  for (const auto &[name, text] : values)
    object[name] = typedValue(text);
  return object;
}

std::string wavetune::toString(const ParameterValues &values) {
  return llvm::join(llvm::map_range(values,
                                    [](const auto &each) {
                                      return each.first + "=" + each.second;
                                    }),
                    " ");
}
