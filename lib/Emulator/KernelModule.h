// From the text of LLVM IR to an emulator of one of its kernels.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_LIB_EMULATOR_KERNELMODULE_H
#define WAVETUNE_LIB_EMULATOR_KERNELMODULE_H

#include "wavetune/Emulator/Emulator.h"

#include "llvm/IR/Module.h"

namespace wavetune {

Expected<std::unique_ptr<llvm::Module>>
parseKernels(StringRef ir, llvm::LLVMContext &context);

Expected<std::unique_ptr<Emulator>> emulate(const llvm::Module &module,
                                            const Processor &processor,
                                            const Launch &launch);

} // namespace wavetune

#endif // WAVETUNE_LIB_EMULATOR_KERNELMODULE_H
