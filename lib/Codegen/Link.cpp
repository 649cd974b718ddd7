// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Backend.h"

#include "lld/Common/Driver.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FileUtilities.h"
#include "llvm/Support/MemoryBuffer.h"

#include <mutex>

LLD_HAS_DRIVER(elf)

using namespace wavetune;

Expected<std::string> wavetune::linkShared(StringRef object) {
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
  llvm::FileRemover removeInput(input), removeOutput(output);
  WT_CHECK(llvm::writeToOutput(input, [&](llvm::raw_ostream &os) {
    os << object;
    return Error::success();
  }));

  std::string messages;
  llvm::raw_string_ostream log(messages);
  lld::Result result =
      lld::lldMain({"ld.lld", "-shared", "--threads=1", "--no-undefined",
                    input.c_str(), "-o", output.c_str()},
                   log, log, {{lld::Gnu, &lld::elf::link}});
  if (result.retCode != 0)
    return makeError("linking failed: {0}", StringRef(messages).trim());
  auto linked = llvm::MemoryBuffer::getFile(output);
  if (!linked)
    return llvm::createFileError(output, linked.getError());
  return (*linked)->getBuffer().str();
}
