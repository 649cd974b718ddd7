// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "wavetune/Ops/UserKernel/SweepInputs.h"

#include "llvm/ADT/SmallString.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

#include <sys/stat.h>

using namespace wavetune;
namespace fs = llvm::sys::fs;

constexpr size_t mostFiles = 20000;

/// Unlike the time of modification, that of the last change cannot be set back.
static void stamp(const std::string &path, FileStamps &stamps) {
  struct stat file = {};
  if (stat(path.c_str(), &file) == 0 && S_ISREG(file.st_mode))
    stamps[path] = llvm::formatv("{0}:{1}:{2}.{3}", file.st_ino, file.st_size,
                                 file.st_ctim.tv_sec, file.st_ctim.tv_nsec);
}

static void stampTree(const std::string &root, FileStamps &stamps) {
  std::error_code code;
  for (fs::recursive_directory_iterator entry(root, code), end;
       entry != end && stamps.size() <= mostFiles; entry.increment(code)) {
    if (llvm::sys::path::filename(entry->path()).starts_with("."))
      entry.no_push();
    stamp(entry->path(), stamps);
  }
}

static void stampNamed(const SpecCommand &command, StringRef directory,
                       FileStamps &stamps) {
  const auto *line = std::get_if<std::string>(&command);
  SmallVector<StringRef> words;
  for (const std::string &text :
       line ? ArrayRef(*line) : ArrayRef(std::get<1>(command))) {
    words.push_back(text);
    llvm::SplitString(text, words, " \t\n=<>|;&'\"");
  }
  for (StringRef word : words) {
    llvm::SmallString<128> path = word;
    llvm::sys::path::make_absolute(directory, path);
    stamp(path.str().str(), stamps);
  }
}

std::optional<FileStamps> wavetune::stampInputs(const SweepSpec &spec,
                                                StringRef database) {
  FileStamps stamps;
  for (const KernelSpec &kernel : spec.kernels)
    for (const KernelWorkload &workload : kernel.workloads)
      for (const KernelArgument &argument : llvm::concat<const KernelArgument>(
               workload.arguments, workload.globals))
        if (const auto *buffer = std::get_if<BufferArgument>(&argument.value))
          stamp(buffer->file, stamps);
  const auto *application = std::get_if<ApplicationSpec>(&spec.mode);
  if (!application)
    return stamps;
  stampTree(spec.directory, stamps);
  if (stamps.size() > mostFiles)
    return std::nullopt;
  for (const ApplicationWorkload &workload : application->workloads)
    stampNamed(workload.run, spec.directory, stamps);
  std::erase_if(stamps, [&](const auto &entry) {
    return llvm::sys::path::filename(entry.first)
        .starts_with(llvm::sys::path::filename(database));
  });
  return stamps;
}

std::string wavetune::digestOfNamedFiles(const SweepSpec &spec) {
  const auto &application = std::get<ApplicationSpec>(spec.mode);
  FileStamps stamps;
  if (application.build)
    stampNamed(*application.build, spec.directory, stamps);
  for (const ApplicationWorkload &workload : application.workloads)
    stampNamed(workload.run, spec.directory, stamps);
  // The build may write some of them again, so stamps would not do.
  std::string digests;
  for (const std::string &path : llvm::make_first_range(stamps))
    if (llvm::ErrorOr<llvm::MD5::MD5Result> digest = fs::md5_contents(path);
        digest && !fs::equivalent(path, application.codeObject))
      digests += digest->digest();
  return digests;
}
