// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "wavetune/Codegen/CodeObject.h"

#include "llvm-c/Disassembler.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Object/ELFObjectFile.h"
#include "llvm/Support/TargetSelect.h"

#include <map>
#include <mutex>

using namespace wavetune;

/// Instructions, by the offset of their first byte.
using Listing = std::map<size_t, std::string>;

static Expected<Listing> decodeAll(StringRef bytes,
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
  Listing listing;
  std::vector<uint8_t> code(bytes.begin(), bytes.end());
  for (size_t at = 0; at < code.size();) {
    char line[256];
    size_t size = LLVMDisasmInstruction(
        decoder.get(), &code[at], code.size() - at, at, line, sizeof(line));
    if (size == 0)
      return makeError("the code has no valid instruction at byte {0}", at);
    listing[at] = (StringRef(line).trim() + "\n").str();
    at += size;
  }
  return listing;
}

Expected<std::string> wavetune::disassemble(StringRef codeObject,
                                            StringRef symbol,
                                            const Processor &processor) {
  WT_TRY(StringRef bytes, readSymbol(codeObject, symbol));
  WT_TRY(Listing listing, decodeAll(bytes, processor));
  return llvm::join(llvm::make_second_range(listing), "");
}

Expected<std::string> wavetune::disassembleLoop(StringRef codeObject,
                                                StringRef symbol,
                                                const Processor &processor) {
  WT_TRY(StringRef bytes, readSymbol(codeObject, symbol));
  WT_TRY(Listing listing, decodeAll(bytes, processor));
  auto branches =
      llvm::to_vector(llvm::make_filter_range(listing, [](const auto &entry) {
        return StringRef(entry.second).contains("branch");
      }));
  // A branch counts words from its own end, in 16 bits.
  int words = 0;
  if (branches.size() != 1 ||
      !llvm::to_integer(llvm::getToken(branches[0].second).second.trim(),
                        words) ||
      int16_t(words) >= 0)
    return makeError("is not one plain loop");
  size_t end = branches[0].first + 4,
         begin = end + ptrdiff_t(4) * int16_t(words);
  return llvm::join(llvm::make_second_range(llvm::make_range(
                        listing.lower_bound(begin), listing.lower_bound(end))),
                    "");
}
