// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "wavetune/Codegen/Backend.h"

#include "wavetune/Support/Files.h"

#include "lld/Common/Driver.h"
#include "llvm/InterfaceStub/ELFObjHandler.h"
#include "llvm/InterfaceStub/IFSHandler.h"
#include "llvm/InterfaceStub/IFSStub.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FileUtilities.h"
#include "llvm/Support/MemoryBuffer.h"

#include <mutex>

LLD_HAS_DRIVER(elf)

using namespace wavetune;

/// Linking against a stub names the runtime without needing it installed.
static Error writeOpenMpStub(StringRef path, ArrayRef<StringRef> functions) {
  namespace ifs = llvm::ifs;
  ifs::IFSStub stub;
  stub.SoName = openMpLibrary.str();
  stub.Target = ifs::parseTriple("x86_64-unknown-linux-gnu");
  for (StringRef name : functions) {
    ifs::IFSSymbol &symbol = stub.Symbols.emplace_back(name.str());
    symbol.Type = ifs::IFSSymbolType::Func;
    symbol.Undefined = symbol.Weak = false;
  }
  return ifs::writeBinaryStub(path, stub);
}

static Expected<std::string> link(StringRef object, const char *flag,
                                  ArrayRef<StringRef> openMpImports) {
  // lld reads and writes only files, and keeps global state.
  static std::mutex mutex;
  std::scoped_lock lock(mutex);
  llvm::SmallString<128> input;
  if (std::error_code code =
          llvm::sys::fs::createTemporaryFile("wavetune", "o", input))
    return makeError(
        "cannot make a temporary file for linking: {0}; set TMPDIR",
        code.message());
  std::string output = (input + ".so").str();
  std::string stub = (input + ".stub").str();
  llvm::FileRemover removeInput(input), removeOutput(output), removeStub(stub);
  WT_CHECK(replaceFile(input, object));

  SmallVector<const char *> command = {
      "ld.lld",      "-shared", "--threads=1", flag,
      input.c_str(), "-o",      output.c_str()};
  if (!openMpImports.empty()) {
    WT_CHECK(writeOpenMpStub(stub, openMpImports));
    command.push_back(stub.c_str());
  }
  std::string messages;
  llvm::raw_string_ostream log(messages);
  lld::Result result =
      lld::lldMain(command, log, log, {{lld::Gnu, &lld::elf::link}});
  if (result.retCode != 0)
    return makeError("linking failed: {0}", StringRef(messages).trim());
  return readWholeFile(output);
}

Expected<std::string> wavetune::linkShared(StringRef object,
                                           ArrayRef<StringRef> openMpImports) {
  return link(object, "--no-undefined", openMpImports);
}

Expected<std::string> wavetune::linkArchive(StringRef archive,
                                            ArrayRef<StringRef> openMpImports) {
  return link(archive, "--whole-archive", openMpImports);
}
