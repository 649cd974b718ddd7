// A scratch directory, environment and compiler for the tests of running.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_TEST_UNIT_RUNTIMETESTSUPPORT_H
#define WAVETUNE_TEST_UNIT_RUNTIMETESTSUPPORT_H

#include "wavetune/Support/Error.h"

#include "llvm/Support/Path.h"
#include "llvm/Support/Program.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

namespace wavetune {

class RuntimeFixture : public testing::Test {
protected:
  RuntimeFixture() {
    EXPECT_FALSE(llvm::sys::fs::createUniqueDirectory("wavetune-test", root));
    set("WAVETUNE_LOCK_DIR", root.str().str());
  }
  ~RuntimeFixture() override {
    for (const std::string &name : variables)
      unsetenv(name.c_str());
    EXPECT_FALSE(llvm::sys::fs::remove_directories(root));
  }

  template <typename T>
  static T must(Expected<T> value) {
    return llvm::ExitOnError("unexpected error: ")(std::move(value));
  }
  template <typename T>
  static std::string errorOf(Expected<T> value) {
    return llvm::toString(value.takeError());
  }

  static std::string besideStandIn(StringRef name) {
    return (llvm::sys::path::parent_path(WAVETUNE_STANDIN) + "/" + name).str();
  }

  std::string path(const llvm::Twine &name) const {
    return (root + "/" + name).str();
  }

  void write(const llvm::Twine &name, StringRef text) const {
    std::string file = path(name);
    std::error_code code =
        llvm::sys::fs::create_directories(llvm::sys::path::parent_path(file));
    llvm::raw_fd_ostream(file, code) << text;
    EXPECT_FALSE(code);
  }

  static std::string npyFile(const std::string &header, const std::string &data,
                             char version = 1) {
    auto size = uint32_t(header.size());
    return std::string("\x93NUMPY") + version + '\0' +
           std::string(reinterpret_cast<char *>(&size), version == 1 ? 2 : 4) +
           header + data;
  }

  /// Sets a variable until the test ends.
  void set(const std::string &name, const std::string &value) {
    setenv(name.c_str(), value.c_str(), 1);
    variables.push_back(name);
  }

  /// Returns what clang makes of `source`.
  std::string compile(StringRef source, ArrayRef<StringRef> flags) const {
    write("source", source);
    std::string input = path("source"), output = path("output");
    std::vector<StringRef> words = {WAVETUNE_LLVM_TOOLS_DIR "/clang"};
    llvm::append_range(words, flags);
    words.insert(words.end(), {input, "-o", output});
    EXPECT_EQ(llvm::sys::ExecuteAndWait(words[0], words), 0);
    auto file = llvm::MemoryBuffer::getFile(output);
    return file ? (*file)->getBuffer().str() : "";
  }

  llvm::SmallString<128> root;

private:
  std::vector<std::string> variables;
};

} // namespace wavetune

#endif // WAVETUNE_TEST_UNIT_RUNTIMETESTSUPPORT_H
