// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "wavetune/Runtime/HostMemory.h"

#include "llvm/Support/Path.h"

using namespace wavetune;

namespace {
/// The names that one version of cgroups uses.
struct CgroupFiles {
  StringRef mount, limit, usage, inactiveCache, activeCache;
};
} // namespace

static const CgroupFiles version1 = {
    "/sys/fs/cgroup/memory", "memory.limit_in_bytes", "memory.usage_in_bytes",
    "total_inactive_file", "total_active_file"};
static const CgroupFiles version2 = {"/sys/fs/cgroup", "memory.max",
                                     "memory.current", "inactive_file",
                                     "active_file"};

/// Empty if there is no such file.
static std::string readText(const llvm::Twine &path) {
  auto file = llvm::MemoryBuffer::getFileAsStream(path);
  return file ? (*file)->getBuffer().str() : "";
}

static std::optional<int64_t> firstNumber(StringRef text) {
  // More than any machine has, and far from an overflow.
  constexpr uint64_t most = uint64_t(1) << 52;
  uint64_t value = 0;
  if (llvm::getToken(text).first.getAsInteger(10, value))
    return std::nullopt;
  return std::min(value, most);
}

static std::optional<int64_t> findField(StringRef text, StringRef name) {
  for (StringRef line : llvm::split(text, '\n'))
    if (auto [first, rest] = llvm::getToken(line); first == name)
      return firstNumber(rest);
  return std::nullopt;
}

static int64_t leftInCgroup(const std::string &path, const CgroupFiles &files) {
  std::optional<int64_t> limit =
      firstNumber(readText(path + "/" + files.limit));
  if (!limit)
    return INT64_MAX;
  // Cached files count as used, but give way when memory is needed.
  std::string stat = readText(path + "/memory.stat");
  int64_t used = firstNumber(readText(path + "/" + files.usage)).value_or(0) -
                 findField(stat, files.inactiveCache).value_or(0) -
                 findField(stat, files.activeCache).value_or(0);
  return *limit - std::min(std::max<int64_t>(used, 0), *limit);
}

Expected<int64_t> wavetune::availableHostBytes(StringRef root) {
  std::optional<int64_t> kibibytes =
      findField(readText(root + "/proc/meminfo"), "MemAvailable:");
  if (!kibibytes)
    return makeError("cannot read MemAvailable from {0}/proc/meminfo", root);
  int64_t available = *kibibytes * 1024;

  std::string groups = readText(root + "/proc/self/cgroup");
  for (StringRef line : llvm::split(groups, '\n')) {
    auto [controllers, group] = line.split(':').second.split(':');
    if (!controllers.empty() &&
        !llvm::is_contained(llvm::split(controllers, ','), "memory"))
      continue;
    const CgroupFiles &files = controllers.empty() ? version2 : version1;
    for (; !group.empty(); group = llvm::sys::path::parent_path(group))
      available = std::min(
          available, leftInCgroup((root + files.mount + group).str(), files));
  }
  return available;
}
