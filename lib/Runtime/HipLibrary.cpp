// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "HipLibrary.h"

#include "llvm/Support/Process.h"

#include <dlfcn.h>

using namespace wavetune;

static std::string environment(StringRef name) {
  return llvm::sys::Process::GetEnv(name).value_or("");
}

/// The user's ROCm, then the loader's own search, then the usual place.
static std::vector<std::string> libraryPaths() {
  std::vector<std::string> directories = {"", "/opt/rocm/lib/"};
  if (std::string rocm = environment("ROCM_PATH"); !rocm.empty())
    directories.insert(directories.begin(), rocm + "/lib/");
  std::vector<std::string> paths;
  for (const std::string &directory : directories)
    for (const char *version : {".7", ".6", ".5", ""})
      paths.push_back(directory + "libamdhip64.so" + version);
  return paths;
}

static Expected<void *> openLibrary() {
  constexpr int flags = RTLD_NOW | RTLD_LOCAL;
  if (std::string path = environment("WAVETUNE_HIP_LIBRARY"); !path.empty()) {
    if (void *library = dlopen(path.c_str(), flags))
      return library;
    return makeError("the HIP runtime in WAVETUNE_HIP_LIBRARY cannot be loaded "
                     "({0}): correct or unset that variable",
                     dlerror());
  }
  for (const std::string &path : libraryPaths()) {
    if (void *library = dlopen(path.c_str(), flags))
      return library;
    // One that is there but broken must not give way to another version.
    StringRef message = dlerror();
    if (!message.starts_with(path + ": cannot open shared object file"))
      return makeError("the HIP runtime {0} cannot be loaded ({1}): repair it, "
                       "or set WAVETUNE_HIP_LIBRARY to another",
                       path, message);
  }
  return makeError(
      "the HIP runtime (libamdhip64.so.7, .6 or .5) was not found: "
      "install ROCm, or set ROCM_PATH or WAVETUNE_HIP_LIBRARY");
}

template <typename... Params>
static bool bindOne(void *library, HipFunction<Params...> &function) {
  function.address =
      reinterpret_cast<int (*)(Params...)>(dlsym(library, function.name));
  return function.address != nullptr;
}

Error HipLibrary::bindAll(void *library) {
  getErrorString = reinterpret_cast<decltype(getErrorString)>(
      dlsym(library, "hipGetErrorString"));
  bindOne(library, getPciBusId);
  bindOne(library, getUuid);
  bindOne(library, memGetInfo);
  if (!bindOne(library, getProperties)) {
    getProperties.name = "hipGetDeviceProperties";
    layout = hip::oldProperties;
  }
  SmallVector<StringRef> missing;
  auto require = [&](auto &...functions) {
    ((bindOne(library, functions) ? void() : missing.push_back(functions.name)),
     ...);
  };
  require(init, runtimeGetVersion, getDeviceCount, setDevice, getProperties,
          malloc, free, memcpy, moduleLoadData, moduleUnload, moduleGetFunction,
          moduleLaunchKernel, deviceSynchronize, eventCreate, eventDestroy,
          eventRecord, eventSynchronize, eventElapsedTime);
  if (!missing.empty())
    return makeError("the HIP runtime has no {0}: use the libamdhip64 of ROCm "
                     "5 or later",
                     missing.front());
  return Error::success();
}

Expected<HipLibrary> HipLibrary::load() {
  WT_TRY(void *library, openLibrary());
  HipLibrary hip;
  WT_CHECK(hip.bindAll(library));
  return hip;
}

Error HipLibrary::check(StringRef function, int code) const {
  if (code == hip::success)
    return Error::success();
  const char *text = getErrorString ? getErrorString(code) : nullptr;
  return makeError("{0} failed with error {1} ({2})", function, code,
                   text ? text : "no description");
}
