// The names and sizes of the types that a user's kernel takes.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_FORMATS_SCALARTYPE_H
#define WAVETUNE_FORMATS_SCALARTYPE_H

#include "wavetune/Formats/SweepSpec.h"

namespace wavetune {

/// In the order of `ScalarType`.
inline constexpr StringRef scalarTypeNames[] = {"i8",  "u8",   "i16", "u16",
                                                "i32", "u32",  "i64", "u64",
                                                "f16", "bf16", "f32", "f64"};

inline StringRef toString(ScalarType type) {
  return scalarTypeNames[size_t(type)];
}

inline int byteSize(ScalarType type) {
  constexpr std::array sizes = {1, 1, 2, 2, 4, 4, 8, 8, 2, 2, 4, 8};
  return sizes[size_t(type)];
}

} // namespace wavetune

#endif // WAVETUNE_FORMATS_SCALARTYPE_H
