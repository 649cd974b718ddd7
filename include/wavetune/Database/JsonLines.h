// A database as text for version control: one JSON object on each line.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_DATABASE_JSONLINES_H
#define WAVETUNE_DATABASE_JSONLINES_H

#include "wavetune/Database/KernelEntry.h"
#include "wavetune/Database/OtherEntry.h"

#include <variant>

#include <vector>

namespace wavetune {

/// A line is flat, so each parameter of a kernel is a field that starts thus.
constexpr StringRef parameterPrefix = "parameters.";

/// Every field of `trial`, in a fixed order, with no line ending.
std::string toJsonLine(const Trial &trial);
std::string toJsonLine(const KernelEntry &entry);
std::string toJsonLine(const OtherEntry &entry);

using Record = std::variant<Trial, KernelEntry, OtherEntry>;
Expected<Record> parseRecord(StringRef line);

inline bool hasJsonLinesName(StringRef path) {
  return path.ends_with_insensitive(".jsonl");
}

} // namespace wavetune

#endif // WAVETUNE_DATABASE_JSONLINES_H
