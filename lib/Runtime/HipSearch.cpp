// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "HipSearch.h"

#include "wavetune/Support/Error.h"

#include "llvm/ADT/SmallString.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/Program.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <unistd.h>

using namespace wavetune;
namespace fs = llvm::sys::fs;
using llvm::sys::path::parent_path;
using Paths = std::vector<std::string>;

static std::string environment(StringRef name) {
  return llvm::sys::Process::GetEnv(name).value_or("");
}

/// pip's ROCm, and the copy inside PyTorch.
static void addPackages(const llvm::Twine &site, Paths &directories) {
  for (const char *package : {"/_rocm_sdk_core/lib/", "/torch/lib/"})
    directories.push_back((site + package).str());
}

static void addPythons(StringRef prefix, Paths &directories) {
  Paths pythons;
  std::error_code code;
  for (fs::directory_iterator entry(prefix + "/lib", code), end;
       !code && entry != end; entry.increment(code))
    if (llvm::sys::path::filename(entry->path()).starts_with("python3"))
      pythons.push_back(entry->path());
  llvm::sort(pythons, std::greater());
  for (const std::string &python : pythons)
    for (const char *site : {"/site-packages", "/dist-packages"})
      addPackages(python + site, directories);
}

/// What the user has chosen comes first, then the system's, then any other
/// Python's.
Paths wavetune::hipLibraryPaths() {
  Paths directories;
  if (std::string rocm = environment("ROCM_PATH"); !rocm.empty())
    directories.push_back(rocm + "/lib/");
  for (StringRef variable : {"VIRTUAL_ENV", "CONDA_PREFIX"}) {
    if (std::string prefix = environment(variable); !prefix.empty()) {
      addPythons(prefix, directories);
      directories.push_back(prefix + "/lib/");
    }
  }
  std::string program = fs::getMainExecutable(nullptr, nullptr);
  if (auto [site, rest] = StringRef(program).rsplit("/wavetune/_native/");
      !rest.empty())
    addPackages(site, directories);
  llvm::append_values(directories, "", "/opt/rocm/lib/");
  if (auto python = llvm::sys::findProgramByName("python3"))
    addPythons(parent_path(parent_path(*python)), directories);
  addPythons(environment("HOME") + "/.local", directories);
  addPythons("/usr/local", directories);

  Paths paths;
  for (const std::string &directory : directories)
    for (const char *version : {".7", ".6", ".5", ""})
      paths.push_back(directory + "libamdhip64.so" + version);
  return paths;
}

/// Such as `libstdc++.so.6.0.30`; empty if there is no such file.
static std::string versionedName(const llvm::Twine &path) {
  llvm::SmallString<128> real;
  return fs::real_path(path, real) ? "" : llvm::sys::path::filename(real).str();
}

void wavetune::adoptHipsCxxLibrary(char **argv) {
  constexpr const char *cxx = "libstdc++.so.6";
  Paths paths = {environment("WAVETUNE_HIP_LIBRARY")};
  if (paths.front().empty())
    paths = hipLibraryPaths();
  auto hip = llvm::find_if(paths, [](StringRef path) {
    return path.contains('/') && fs::exists(path);
  });
  void *loaded = dlopen(cxx, RTLD_LAZY | RTLD_NOLOAD);
  link_map *own = nullptr;
  std::string preloads = environment("LD_PRELOAD");
  if (hip == paths.end() || !loaded ||
      StringRef(preloads).contains("/proc/self/fd/") ||
      dlinfo(loaded, RTLD_DI_LINKMAP, static_cast<void *>(&own)) != 0)
    return;
  std::string beside = parent_path(*hip).str() + "/";
  if (StringRef(versionedName(beside + cxx))
          .compare_numeric(versionedName(own->l_name)) <= 0)
    return;
  // The variable has no way to quote a space in a path.
  for (const char *name : {cxx, "libgcc_s.so.1"})
    if (int file = open((beside + name).c_str(), O_RDONLY); file >= 0)
      preloads += " /proc/self/fd/" + std::to_string(file);
  setenv("LD_PRELOAD", preloads.c_str(), /*replace=*/1);
  execv(fs::getMainExecutable(nullptr, nullptr).c_str(), argv);
}
