// rocMLIR's parameters for an operation that we keep but do not model.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_DATABASE_OTHERENTRY_H
#define WAVETUNE_DATABASE_OTHERENTRY_H

#include "wavetune/Database/Trial.h"

namespace wavetune {

/// Its key is the target and the test vector, and a database has one for each.
struct OtherEntry {
  Target target;
  /// A convolution, an attention or an unusual GEMM, as its file spelled it.
  std::string testVector;
  std::string params;
  std::optional<double> tflops;
  /// As in a `Trial`.
  int64_t created = 0;
  std::string compiler;

  bool operator==(const OtherEntry &) const = default;
};

} // namespace wavetune

#endif // WAVETUNE_DATABASE_OTHERENTRY_H
