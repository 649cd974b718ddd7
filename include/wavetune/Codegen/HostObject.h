// Host code as an object file, for a user's linker.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_CODEGEN_HOSTOBJECT_H
#define WAVETUNE_CODEGEN_HOSTOBJECT_H

#include "wavetune/Target/Target.h"

namespace llvm {
class Module;
} // namespace llvm

namespace wavetune {

/// Generates position-independent code for `module` as it stands. `target` is
/// a host.
Expected<std::string> emitHostObject(llvm::Module &module,
                                     const Target &target);

} // namespace wavetune

#endif // WAVETUNE_CODEGEN_HOSTOBJECT_H
