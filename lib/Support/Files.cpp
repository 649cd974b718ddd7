// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "wavetune/Support/Files.h"

#include "llvm/ADT/SmallString.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/xxhash.h"

#include <climits>
#include <fcntl.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

using namespace wavetune;
namespace fs = llvm::sys::fs;

static Error writeAll(llvm::raw_fd_ostream &file, WriteContent write) {
  Error error = write(file);
  file.flush();
  std::error_code code = file.error();
  file.clear_error();
  return joinErrors(std::move(error), llvm::errorCodeToError(code));
}

static auto writerOf(StringRef content) {
  return [content](llvm::raw_ostream &os) -> Error {
    os << content;
    return Error::success();
  };
}

/// Where the links at `path` lead, even if nothing is there yet. There is no
/// answer for `/dev/stdout` and its like, which stand for a file that is open.
static std::optional<std::string> followLinks(std::string path) {
  constexpr int mostLinks = 40;
  for (int links = 0; links < mostLinks; ++links) {
    std::array<char, PATH_MAX> text;
    ssize_t size = readlink(path.c_str(), text.data(), text.size());
    if (size < 0)
      break;
    llvm::SmallString<128> next = llvm::sys::path::parent_path(path);
    struct statfs system = {};
    if (statfs(next.c_str(), &system) == 0 && system.f_type == PROC_SUPER_MAGIC)
      return std::nullopt;
    if (text.front() == '/')
      next.clear();
    llvm::sys::path::append(next, StringRef(text.data(), size));
    path = next.str();
  }
  return path;
}

/// A new file beside `path` that can take the place of `old`, if there is one.
static Expected<fs::TempFile> createSuccessor(const std::string &path,
                                              const struct stat *old) {
  llvm::SmallString<128> model = llvm::sys::path::parent_path(path);
  llvm::sys::path::append(model, ".wavetune-%%%%%%%%");
  WT_TRY(fs::TempFile file,
         fs::TempFile::create(model, old ? fs::owner_write
                                         : fs::all_read | fs::all_write));
  if (old && (fchown(file.FD, old->st_uid, old->st_gid) != 0 ||
              fchmod(file.FD, old->st_mode & ALLPERMS) != 0))
    return joinErrors(makeError("it is another user's"), file.discard());
  return file;
}

static Error succeed(fs::TempFile file, StringRef path, WriteContent content) {
  llvm::raw_fd_ostream os(file.FD, /*shouldClose=*/false);
  if (Error error = writeAll(os, content))
    return joinErrors(std::move(error), file.discard());
  return file.keep(path);
}

static std::error_code overwrite(const std::string &path, StringRef content) {
  int descriptor = open(path.c_str(), O_WRONLY | O_CLOEXEC);
  if (descriptor < 0)
    return llvm::errnoAsErrorCode();
  llvm::raw_fd_ostream file(descriptor, /*shouldClose=*/true);
  // A full disk then shows before the first byte has changed.
  auto size = off_t(content.size());
  if (fallocate(descriptor, FALLOC_FL_KEEP_SIZE, 0, size) != 0 &&
      (errno == ENOSPC || errno == EDQUOT))
    return llvm::errnoAsErrorCode();
  if (std::error_code code =
          llvm::errorToErrorCode(writeAll(file, writerOf(content))))
    return code;
  return fs::resize_file(descriptor, size);
}

static Error append(StringRef path, WriteContent content) {
  std::error_code code;
  llvm::raw_fd_ostream file(path, code, fs::OF_Append);
  return code ? llvm::errorCodeToError(code) : writeAll(file, content);
}

static Error replace(StringRef path, WriteContent content) {
  std::optional<std::string> target = followLinks(path.str());
  if (!target || path == "-")
    return append(path, content);
  struct stat old = {};
  if (stat(target->c_str(), &old) != 0) {
    if (errno != ENOENT)
      return llvm::errorCodeToError(llvm::errnoAsErrorCode());
    WT_TRY(fs::TempFile file, createSuccessor(*target, nullptr));
    return succeed(std::move(file), *target, content);
  }
  if (!S_ISREG(old.st_mode))
    return append(path, content);
  // A rename is atomic, but would part the file from its other names.
  if (old.st_nlink == 1 && access(target->c_str(), W_OK) == 0)
    if (auto file = llvm::expectedToOptional(createSuccessor(*target, &old)))
      return succeed(std::move(*file), *target, content);
  std::string text;
  llvm::raw_string_ostream os(text);
  WT_CHECK(content(os));
  return llvm::errorCodeToError(overwrite(*target, text));
}

static Error inFile(StringRef path, Error error) {
  return error ? llvm::createFileError(path, std::move(error))
               : Error::success();
}

Error wavetune::replaceFile(StringRef path, StringRef content) {
  return replaceFile(path, writerOf(content));
}

Error wavetune::replaceFile(StringRef path, WriteContent write) {
  return inFile(path, replace(path, write));
}

Error wavetune::appendToFile(StringRef path, StringRef content) {
  return inFile(path, append(path, writerOf(content)));
}

Expected<std::string> wavetune::readWholeFile(StringRef path) {
  // A device or a pipe may never end.
  if (llvm::sys::fs::exists(path) && !llvm::sys::fs::is_regular_file(path))
    return makeError("'{0}' is not a regular file", path);
  auto buffer = llvm::MemoryBuffer::getFileAsStream(path);
  if (!buffer)
    return llvm::createFileError(path, buffer.getError());
  return (*buffer)->getBuffer().str();
}

Error wavetune::writeWholeFile(StringRef path, StringRef contents) {
  int descriptor = -1;
  if (std::error_code code = llvm::sys::fs::openFileForWrite(path, descriptor))
    return llvm::createFileError(path, code);
  llvm::raw_fd_ostream file(descriptor, /*shouldClose=*/true,
                            /*unbuffered=*/true);
  file << contents;
  std::error_code code = file.error();
  file.clear_error();
  // The file system's own clock is coarse, and make takes a tie as up to date.
  if (!code)
    code = llvm::sys::fs::setLastAccessAndModificationTime(
        descriptor, std::chrono::system_clock::now());
  return code ? llvm::createFileError(path, code) : Error::success();
}

std::string wavetune::digestOf(StringRef bytes) {
  return llvm::utohexstr(llvm::xxh3_64bits(bytes), /*LowerCase=*/true, 16);
}
