// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "wavetune/Support/Program.h"

#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Program.h"

using namespace wavetune;

Error TemporaryFile::create(StringRef content) {
  if (std::error_code code =
          llvm::sys::fs::createTemporaryFile("wavetune", "tmp", path))
    return makeError("cannot make a temporary file: {0}; set TMPDIR",
                     code.message());
  remover.setFile(path);
  return llvm::writeToOutput(path, [&](llvm::raw_ostream &os) {
    os << content;
    return Error::success();
  });
}

Expected<std::string> TemporaryFile::read() const {
  auto buffer = llvm::MemoryBuffer::getFile(path);
  if (!buffer)
    return llvm::createFileError(path, buffer.getError());
  return (*buffer)->getBuffer().str();
}

Error wavetune::runProgram(ArrayRef<std::string> command,
                           const TemporaryFile &log, StringRef input,
                           unsigned seconds) {
  TemporaryFile in;
  WT_CHECK(withContext("failed", in.create(input)));
  SmallVector<StringRef> words(command.begin(), command.end());
  std::string trouble;
  int code = llvm::sys::ExecuteAndWait(
      words[0], words, std::nullopt,
      {in.path.str(), log.path.str(), log.path.str()}, seconds, 0, &trouble);
  if (code == 0)
    return Error::success();
  if (trouble.empty())
    return makeError("exited with {0}", code);
  return makeError("failed: {0}", trouble);
}
