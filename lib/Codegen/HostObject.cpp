// Host code as an object file.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "wavetune/Codegen/HostObject.h"

#include "Backend.h"

using namespace wavetune;

Expected<std::string> wavetune::emitHostObject(llvm::Module &module,
                                               const Target &target) {
  WT_TRY(Backend backend, Backend::create(target));
  backend.adopt(module);
  return backend.generate(module, llvm::CodeGenFileType::ObjectFile);
}
