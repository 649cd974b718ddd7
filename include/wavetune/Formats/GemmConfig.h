// rocMLIR's config files: one GEMM, or one sweep of GEMMs, on each line.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_FORMATS_GEMMCONFIG_H
#define WAVETUNE_FORMATS_GEMMCONFIG_H

#include "wavetune/Gemm/Problem.h"

#include <vector>

namespace wavetune {

/// A word of `--data-type`.
struct DataType {
  // NOLINTNEXTLINE(google-explicit-constructor)
  DataType(ElementType input) : input(input) {}

  ElementType input;
  /// Absent for the usual output type of `input`.
  std::optional<ElementType> output;
};

/// The problems that `line` stands for; none if it is blank or a comment. A
/// missing transpose flag stands for both of its values, and a missing `-t`
/// for each of `defaultTypes` (f32, f16 and i8 if that is empty).
Expected<std::vector<GemmProblem>>
parseConfigLine(StringRef line, ArrayRef<DataType> defaultTypes = {});

/// The distinct problems of a file (`-` is standard input), in the order in
/// which they first appear. A file that holds none is an error.
Expected<std::vector<GemmProblem>>
readConfigFile(StringRef path, ArrayRef<DataType> defaultTypes = {});

/// The error for a config file with no problem in it.
Error noGemmIn(StringRef path);

/// Reads a type, perhaps followed by its output type, as in `i8_i8`.
Expected<DataType> parseDataType(StringRef text);

/// The type for a log's results that state none, if `types` are just one with
/// its usual output.
std::optional<ElementType> soleType(ArrayRef<DataType> types);

/// Reads a line that stands for exactly one problem, such as
/// `GemmProblem::key` writes.
Expected<GemmProblem> parseProblemKey(StringRef key);

/// Whether `line`, which `parseConfigLine` refuses, is sound but names another
/// operation, or a GEMM with a flag or a type that we do not model.
bool isUnmodelled(StringRef line);

} // namespace wavetune

#endif // WAVETUNE_FORMATS_GEMMCONFIG_H
