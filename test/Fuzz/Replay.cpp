// Lists the targets, or runs each on its files in a directory of seeds.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Fuzz.h"

#include "llvm/Support/Path.h"

using namespace wavetune;

/// Seeds named `good-…` must be taken, and all others refused.
static Error replay(fuzz::Function target, const std::string &directory) {
  int taken = 0;
  std::error_code code;
  for (llvm::sys::fs::directory_iterator file(directory, code), end;
       !code && file != end; file.increment(code)) {
    const std::string &path = file->path();
    WT_TRY(auto seed,
           llvm::errorOrToExpected(llvm::MemoryBuffer::getFile(path)));
    Error error = target(seed->getBuffer());
    if (llvm::sys::path::filename(path).starts_with("good-")) {
      WT_CHECK(withContext(path, std::move(error)));
      ++taken;
    } else if (!llvm::errorToBool(std::move(error))) {
      return makeError("{0} was not refused", path);
    }
  }
  return taken ? Error::success()
               : makeError("{0} has no good seed", directory);
}

int main(int argc, char **argv) {
  bool failed = false;
  for (auto [name, target] : fuzz::targets()) {
    llvm::outs() << name << '\n';
    llvm::outs().flush();
    if (argc < 2)
      continue;
    if (Error error = replay(target, (argv[1] + ("/" + name)).str())) {
      llvm::errs() << "error: " << toString(std::move(error)) << '\n';
      failed = true;
    }
  }
  return failed;
}
