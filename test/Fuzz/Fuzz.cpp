// What the targets share, and libFuzzer's entry points.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Fuzz.h"

#include "llvm/Support/Path.h"

using namespace wavetune;
namespace fs = llvm::sys::fs;

std::map<StringRef, fuzz::Function> &fuzz::targets() {
  static std::map<StringRef, Function> all;
  return all;
}

void fuzz::require(bool holds, const char *promise) {
  if (!holds)
    llvm::report_fatal_error(llvm::Twine("it is not true that ") + promise);
}

namespace {
struct Scratch {
  Scratch() {
    fuzz::require(!fs::createUniqueDirectory("wavetune-fuzz", path),
                  "TMPDIR can be written");
  }
  ~Scratch() { std::ignore = fs::remove_directories(path); }

  llvm::SmallString<128> path;
};
} // namespace

std::string fuzz::scratchDirectory() {
  static Scratch scratch;
  return scratch.path.str().str();
}

std::string fuzz::writeFile(StringRef name, StringRef contents) {
  std::string path = scratchDirectory() + "/" + name.str();
  // Some file systems flush a file that is cut to nothing and written again.
  std::ignore = fs::remove(path);
  if (name.contains('/'))
    std::ignore = fs::create_directories(llvm::sys::path::parent_path(path));
  std::error_code code;
  llvm::raw_fd_ostream file(path, code);
  require(!code, "TMPDIR can be written");
  file << contents;
  return path;
}

void fuzz::writeFiles(ArrayRef<StringRef> names, StringRef input) {
  for (StringRef name : names) {
    auto [part, rest] = input.split('\f');
    writeFile(name, part);
    input = rest;
  }
}

static fuzz::Function chosen = nullptr;

// NOLINTBEGIN(readability-identifier-naming)

/// libFuzzer passes over flags that start with two dashes.
extern "C" int LLVMFuzzerInitialize(int *argc, char ***argv) {
  for (StringRef word : ArrayRef(*argv, *argc))
    if (word.consume_front("--target=") && fuzz::targets().contains(word))
      chosen = fuzz::targets().at(word);
  if (!chosen)
    llvm::reportFatalUsageError("give --target=NAME; fuzz-replay lists them");
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  if (Error error = chosen(llvm::toStringRef(ArrayRef(data, size))))
    fuzz::require(!toString(std::move(error)).empty(), "a refusal says why");
  return 0;
}

// NOLINTEND(readability-identifier-naming)
