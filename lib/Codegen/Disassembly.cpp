// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "wavetune/Codegen/CodeObject.h"

#include "llvm-c/Disassembler.h"
#include "llvm/Object/ELFObjectFile.h"
#include "llvm/Support/TargetSelect.h"

#include <mutex>

using namespace wavetune;

static Expected<std::string> decodeAll(StringRef bytes,
                                       const Processor &processor) {
  static std::once_flag initialized;
  std::call_once(initialized, [] {
    llvm::InitializeAllTargetInfos();
    llvm::InitializeAllTargetMCs();
    llvm::InitializeAllDisassemblers();
  });
  std::unique_ptr<void, decltype(&LLVMDisasmDispose)> decoder(
      LLVMCreateDisasmCPU("amdgcn-amd-amdhsa", processor.name.str().c_str(),
                          nullptr, 0, nullptr, nullptr),
      LLVMDisasmDispose);
  if (!decoder)
    return makeError("this LLVM cannot disassemble code for {0}",
                     processor.name);
  std::string text;
  std::vector<uint8_t> code(bytes.begin(), bytes.end());
  for (size_t at = 0; at < code.size();) {
    char line[256];
    size_t size = LLVMDisasmInstruction(
        decoder.get(), &code[at], code.size() - at, at, line, sizeof(line));
    if (size == 0)
      return makeError("the code has no valid instruction at byte {0}", at);
    text += (StringRef(line).trim() + "\n").str();
    at += size;
  }
  return text;
}

Expected<std::string> wavetune::disassemble(StringRef codeObject,
                                            StringRef symbol,
                                            const Processor &processor) {
  WT_TRY(StringRef bytes, readSymbol(codeObject, symbol));
  return decodeAll(bytes, processor);
}
