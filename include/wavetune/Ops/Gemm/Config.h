// rocMLIR's config files: one GEMM, or one sweep of GEMMs, on each line.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_OPS_GEMM_CONFIG_H
#define WAVETUNE_OPS_GEMM_CONFIG_H

#include "wavetune/Ops/Gemm/Problem.h"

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
/// for each of `defaultTypes` (f32, f16 and i8 if that is empty), as far as the
/// other flags allow. `defaults` are further lines, which give in turn what is
/// still left out.
Expected<std::vector<GemmProblem>>
parseConfigLine(StringRef line, ArrayRef<DataType> defaultTypes = {},
                ArrayRef<StringRef> defaults = {});

/// The value of `-calls`, which is no part of a problem, or 0.
Expected<int64_t> callsOfLine(StringRef line);

/// The flags, with their dashes, that `defaults` gives and `line` does not.
Expected<SmallVector<StringRef>> flagsSupplied(StringRef line,
                                               StringRef defaults);

/// Reads a type, perhaps followed by its output type, as in `i8_i8`.
Expected<DataType> parseDataType(StringRef text);

/// The type for a log's results that state none, if `types` are just one with
/// its usual output.
std::optional<ElementType> soleType(ArrayRef<DataType> types);

/// Reads a line that stands for exactly one problem, such as
/// `GemmProblem::key` writes.
Expected<GemmProblem> parseGemmKey(StringRef key);

/// Whether `line` is sound, but names another operation, or a GEMM with a flag
/// or a type that is not in rocMLIR's plain keys.
bool isOtherTestVector(StringRef line);

} // namespace wavetune

#endif // WAVETUNE_OPS_GEMM_CONFIG_H
