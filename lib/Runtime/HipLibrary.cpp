// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "HipLibrary.h"

#include "HipSearch.h"

#include "llvm/Support/Process.h"

#include <dlfcn.h>
#include <link.h>

using namespace wavetune;

static Error cannotLoad(const llvm::Twine &which, StringRef cause,
                        StringRef cure) {
  if (cause.contains("GLIBCXX_") || cause.contains("CXXABI_"))
    cure = "it needs a newer libstdc++; name the one that came with it in "
           "LD_PRELOAD";
  return makeError("the HIP runtime {0} cannot be loaded ({1}): {2}",
                   which.str(), cause, cure);
}

/// A second runtime would know none of the first one's memory and streams.
static void *findLoadedLibrary(const std::string &preferred) {
  std::vector<std::string> paths;
  if (!preferred.empty())
    paths.push_back(preferred);
  dl_iterate_phdr(
      [](dl_phdr_info *object, size_t, void *found) {
        if (StringRef(object->dlpi_name).contains("libamdhip64"))
          static_cast<std::vector<std::string> *>(found)->emplace_back(
              object->dlpi_name);
        return 0;
      },
      &paths);
  for (const std::string &path : paths)
    if (void *library = dlopen(path.c_str(), RTLD_NOW | RTLD_NOLOAD))
      return library;
  return nullptr;
}

static Expected<void *> openLibrary() {
  constexpr int flags = RTLD_NOW | RTLD_LOCAL;
  std::string named =
      llvm::sys::Process::GetEnv("WAVETUNE_HIP_LIBRARY").value_or("");
  if (void *library = findLoadedLibrary(named))
    return library;
  if (!named.empty()) {
    if (void *library = dlopen(named.c_str(), flags))
      return library;
    return cannotLoad("in WAVETUNE_HIP_LIBRARY", dlerror(),
                      "correct or unset that variable");
  }
  for (const std::string &path : hipLibraryPaths()) {
    if (void *library = dlopen(path.c_str(), flags))
      return library;
    // One that is there but broken must not give way to another version.
    StringRef message = dlerror();
    if (!message.starts_with(path + ": cannot open shared object file"))
      return cannotLoad(path, message,
                        "repair it, or set WAVETUNE_HIP_LIBRARY to another");
  }
  return makeError(
      "the HIP runtime (libamdhip64.so.7, .6 or .5) was not found: "
      "install ROCm, or set ROCM_PATH or WAVETUNE_HIP_LIBRARY");
}

void *HipLibrary::find(const char *name) const { return dlsym(handle, name); }

Error HipLibrary::bindAll() {
  getErrorString =
      reinterpret_cast<decltype(getErrorString)>(find("hipGetErrorString"));
  bind(getPciBusId);
  bind(getUuid);
  bind(memGetInfo);
  if (!bind(getProperties)) {
    getProperties.name = "hipGetDeviceProperties";
    layout = hip::oldProperties;
  }
  return require(init, runtimeGetVersion, getDeviceCount, setDevice,
                 getProperties, malloc, free, memcpy, moduleLoadData,
                 moduleUnload, moduleGetFunction, moduleGetGlobal,
                 moduleLaunchKernel, deviceSynchronize, eventCreateWithFlags,
                 eventDestroy, eventRecord, eventSynchronize, eventElapsedTime);
}

Expected<HipLibrary> HipLibrary::load() {
  HipLibrary hip;
  WT_TRY(hip.handle, openLibrary());
  WT_CHECK(hip.bindAll());
  return hip;
}

Error HipLibrary::check(StringRef function, int code) const {
  if (code == hip::success)
    return Error::success();
  const char *text = getErrorString ? getErrorString(code) : nullptr;
  return makeError("{0} failed with error {1} ({2})", function, code,
                   text ? text : "no description");
}
