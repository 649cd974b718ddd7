// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "UserModule.h"
#include "wavetune/Codegen/Backend.h"
#include "wavetune/Support/Input.h"

#include "llvm/BinaryFormat/Magic.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/IR/Verifier.h"
#include "llvm/IRReader/IRReader.h"
#include "llvm/Support/SourceMgr.h"

using namespace wavetune;

constexpr StringRef newerLlvmNote =
    "note: wavetune reads the IR of LLVM " LLVM_VERSION_STRING
    " and earlier; for a newer compiler, give the HIP source or Triton's .py "
    "file as "
    "'source', so that this compiler builds it, or sweep the application";

static Error errorOf(const llvm::SMDiagnostic &diagnostic) {
  if (diagnostic.getLineNo() < 1)
    return makeError("{0}", diagnostic.getMessage());
  return makeError("line {0}: {1}", diagnostic.getLineNo(),
                   diagnostic.getMessage());
}

static Error setProcessor(llvm::Function &function, const Target &target) {
  StringRef own = function.getFnAttribute("target-cpu").getValueAsString();
  if (!own.empty() && own != target.cpuName())
    return makeError("'{0}' is written for {1}, and not for {2}; give that "
                     "target, or generate the file again",
                     function.getName(), own, target.cpuName());
  function.addFnAttr("target-cpu", target.cpuName());
  return Error::success();
}

Expected<std::string> wavetune::printForTarget(llvm::Module &module,
                                               const Target &target) {
  const llvm::Triple &triple = module.getTargetTriple();
  if (triple.getArchName().starts_with("amdgpu"))
    return makeError("its triple is {0}, which a newer LLVM has written\n{1}",
                     triple.str(), newerLlvmNote);
  if (!triple.empty() && !triple.isAMDGCN())
    return makeError("its triple is {0}; give the device code, for amdgcn",
                     triple.str());
  WT_TRY(Backend backend, Backend::create(target));
  backend.adopt(module);
  std::string text;
  llvm::raw_string_ostream os(text);
  if (llvm::verifyModule(module, &os))
    return makeError("the IR is not valid: {0}", StringRef(text).trim());
  for (llvm::Function &function : module)
    if (!function.isDeclaration())
      WT_CHECK(setProcessor(function, target));
  module.print(os, nullptr, /*ShouldPreserveUseListOrder=*/true);
  return text;
}

Expected<std::string> wavetune::readLlvmFile(StringRef path,
                                             const Target &target) {
  WT_TRY(auto file, llvm::errorOrToExpected(llvm::MemoryBuffer::getFile(path)));
  if (llvm::identify_magic(file->getBuffer()) != llvm::file_magic::bitcode)
    WT_CHECK(checkNesting(path, file->getBuffer(), ";"));
  llvm::LLVMContext context;
  llvm::SMDiagnostic diagnostic;
  auto module = llvm::parseIR(*file, diagnostic, context);
  if (!module)
    return makeError("{0}\n{1}", toString(errorOf(diagnostic)), newerLlvmNote);
  return printForTarget(*module, target);
}

Expected<std::string> wavetune::compileLlvmText(StringRef text,
                                                const Target &target) {
  llvm::LLVMContext context;
  llvm::SMDiagnostic diagnostic;
  auto module = llvm::parseIR({text, "kernels"}, diagnostic, context);
  if (!module)
    return errorOf(diagnostic);
  WT_TRY(Backend backend, Backend::create(target));
  WT_CHECK(backend.runPipeline(*module, "default<O3>"));
  return backend.generate(*module, llvm::CodeGenFileType::ObjectFile);
}
