// Finds the GEMMs of an MLIR file.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_OPS_GEMM_LINALG_MLIRGEMMS_H
#define WAVETUNE_OPS_GEMM_LINALG_MLIRGEMMS_H

#include "wavetune/Formats/ProblemList.h"

#include <string>
#include <vector>

namespace wavetune {

struct MlirGemms {
  ProblemList list;
  /// One "FILE:LINE: cause" for each multiplication that is not in `list`.
  std::vector<std::string> leftOut;
  /// Why the ops were read without their neighbours, if they were.
  std::string whyUnfused;
};

/// Whether `path` and its contents are MLIR, as text or bytecode.
bool looksLikeMlir(StringRef path, StringRef contents);

/// Fails if `readMlirGemms` would refuse `dims`.
Error checkDims(ArrayRef<StringRef> dims);

/// Reads `contents`, which messages call `path`. `dims` holds the values of
/// `--dim`: "128" for a dynamic m, n and k, "g=128" for one size,
/// "m=1,128" for a problem with each value, and "m=1:128" for a range. With
/// `fuse`, the problems are those that `wavetune-gemm-pipeline` looks up.
Expected<MlirGemms> readMlirGemms(StringRef path, StringRef contents,
                                  ArrayRef<StringRef> dims, bool fuse = true);

} // namespace wavetune

#endif // WAVETUNE_OPS_GEMM_LINALG_MLIRGEMMS_H
