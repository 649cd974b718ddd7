// LLVM's optimiser and code generator, set up for one target.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_LIB_CODEGEN_BACKEND_H
#define WAVETUNE_LIB_CODEGEN_BACKEND_H

#include "wavetune/Codegen/Compile.h"
#include "wavetune/Codegen/UserCode.h"

#include "llvm/IR/Module.h"
#include "llvm/Target/TargetMachine.h"

namespace wavetune {

class Backend {
public:
  static Expected<Backend> create(const Target &target);

  /// Tidies a builder's kernel. It is already unrolled, vectorised and ordered,
  /// so LLVM's full pipeline would cost time and undo that order.
  Error optimize(llvm::Module &module) const;

  Expected<std::string> emit(llvm::Module &module, Emit emit) const;

  /// Sets the triple, the data layout and, if it has none, the code object
  /// version.
  void adopt(llvm::Module &module) const;
  Error runPipeline(llvm::Module &module, StringRef pipeline) const;
  Expected<std::string> generate(llvm::Module &module,
                                 llvm::CodeGenFileType type) const;

private:
  explicit Backend(std::unique_ptr<llvm::TargetMachine> machine)
      : machine(std::move(machine)) {}

  std::unique_ptr<llvm::TargetMachine> machine;
};

} // namespace wavetune

#endif // WAVETUNE_LIB_CODEGEN_BACKEND_H
