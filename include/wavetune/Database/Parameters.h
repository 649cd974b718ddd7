// The values of a user's own parameters.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_DATABASE_PARAMETERS_H
#define WAVETUNE_DATABASE_PARAMETERS_H

#include "wavetune/Support/Error.h"

#include "llvm/Support/JSON.h"

#include <map>

namespace wavetune {

/// By name, each as it was written.
using ParameterValues = std::map<std::string, std::string>;

/// How parameters reach a kernel: in HIP, in Triton, and in an application.
enum class ParameterUse : uint8_t { Macros, Keywords, Environment };
StringRef toString(ParameterUse use);
Expected<ParameterUse> parseParameterUse(StringRef text);

/// Fails unless `name` is an identifier.
Error verifyParameterName(StringRef name);
/// Fails on text that would not stay in its line, or as a macro, in its macro.
Error verifyParameterValue(StringRef value, ParameterUse use);

/// A number or a truth value if `text` spells one, and else the text.
llvm::json::Value typedValue(StringRef text);
llvm::json::Object toJson(const ParameterValues &values);
/// Such as `BLOCK=64 TILE=2`.
std::string toString(const ParameterValues &values);

} // namespace wavetune

#endif // WAVETUNE_DATABASE_PARAMETERS_H
