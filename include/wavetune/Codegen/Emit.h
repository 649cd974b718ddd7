// Code as files: how far to compile, and how to link. Users need no MLIR
// header.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_CODEGEN_EMIT_H
#define WAVETUNE_CODEGEN_EMIT_H

#include "wavetune/Target/Target.h"

#include <cstdint>

namespace llvm {
class Module;
} // namespace llvm

namespace wavetune {

enum class Emit : uint8_t {
  /// The builder's output.
  Mlir,
  /// The optimised LLVM IR that goes to instruction selection.
  Llvm,
  Assembly,
  /// An AMD code object, or a shared library for the host.
  Binary,
};

/// Links an ELF object into a shared one, with the lld library.
/// `openMpImports` are the functions that host code takes from OpenMP.
Expected<std::string> linkShared(StringRef object,
                                 ArrayRef<StringRef> openMpImports = {});

/// The same for all of an archive, whose code may also use whatever the process
/// that loads it has.
Expected<std::string> linkArchive(StringRef archive,
                                  ArrayRef<StringRef> openMpImports = {});

/// Generates position-independent code for `module` as it stands. `target` is
/// a host.
Expected<std::string> emitHostObject(llvm::Module &module,
                                     const Target &target);

} // namespace wavetune

#endif // WAVETUNE_CODEGEN_EMIT_H
