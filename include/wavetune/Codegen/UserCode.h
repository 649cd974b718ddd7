// Compiles kernels that users wrote as LLVM IR or MLIR.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_CODEGEN_USERCODE_H
#define WAVETUNE_CODEGEN_USERCODE_H

#include "wavetune/Target/Target.h"

#include <map>
#include <string>

namespace wavetune {

/// The LLVM IR text of a `.ll` or `.bc` file, verified and set up for `target`.
Expected<std::string> readLlvmFile(StringRef path, const Target &target);

struct LoweredMlir {
  std::string ir;
  /// Of each function, as it is in the file.
  std::map<std::string, std::string> fingerprints;
};

/// The same for an MLIR file: its `gpu.module`s, or else the file as a whole.
Expected<LoweredMlir> readMlirFile(StringRef path, const Target &target);

/// Optimises the text that those return as `-O3` does, into an object file.
Expected<std::string> compileLlvmText(StringRef text, const Target &target);

/// Links an ELF object into a shared one, with the lld library.
/// `openMpImports` are the functions that host code takes from OpenMP.
Expected<std::string> linkShared(StringRef object,
                                 ArrayRef<StringRef> openMpImports = {});

} // namespace wavetune

#endif // WAVETUNE_CODEGEN_USERCODE_H
