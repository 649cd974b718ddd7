// The HIP runtime, loaded when it is needed.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_LIB_RUNTIME_HIPLIBRARY_H
#define WAVETUNE_LIB_RUNTIME_HIPLIBRARY_H

#include "wavetune/Runtime/HipAbi.h"
#include "wavetune/Support/Error.h"

namespace wavetune {

/// An entry point that returns a `hipError_t`.
template <typename... Params>
struct HipFunction {
  const char *name;
  int (*address)(Params...) = nullptr;
};

struct HipLibrary {
  /// Takes the runtime that the process has. Without one, it loads
  /// `WAVETUNE_HIP_LIBRARY`, or else the first `libamdhip64` found. That stays
  /// loaded, since the runtime keeps threads.
  static Expected<HipLibrary> load();

  /// Calls `function`, and turns its return code into an error that names it.
  template <typename... Params>
  Error call(const HipFunction<Params...> &function,
             std::type_identity_t<Params>... args) const {
    return check(function.name, function.address(args...));
  }

  /// Finds each of `functions`, or fails and names one that is missing.
  template <typename... Functions>
  Error require(Functions &...functions) const {
    const char *missing = nullptr;
    ((missing = missing || bind(functions) ? missing : functions.name), ...);
    return missing ? makeError("the HIP runtime has no {0}: use the "
                               "libamdhip64 of ROCm 5 or later",
                               missing)
                   : Error::success();
  }

  HipFunction<unsigned> init{"hipInit"};
  HipFunction<int *> runtimeGetVersion{"hipRuntimeGetVersion"};
  HipFunction<int *> getDeviceCount{"hipGetDeviceCount"};
  HipFunction<int> setDevice{"hipSetDevice"};
  HipFunction<void *, int> getProperties{"hipGetDevicePropertiesR0600"};
  /// What `getProperties` fills.
  hip::PropertyLayout layout = hip::r0600Properties;
  /// The addresses of these three may be null.
  HipFunction<char *, int, int> getPciBusId{"hipDeviceGetPCIBusId"};
  HipFunction<void *, int> getUuid{"hipDeviceGetUuid"};
  HipFunction<size_t *, size_t *> memGetInfo{"hipMemGetInfo"};
  HipFunction<void **, size_t> malloc{"hipMalloc"};
  HipFunction<void *> free{"hipFree"};
  HipFunction<void *, const void *, size_t, int> memcpy{"hipMemcpy"};
  HipFunction<void **, const void *> moduleLoadData{"hipModuleLoadData"};
  HipFunction<void *> moduleUnload{"hipModuleUnload"};
  HipFunction<void **, void *, const char *> moduleGetFunction{
      "hipModuleGetFunction"};
  HipFunction<void *, unsigned, unsigned, unsigned, unsigned, unsigned,
              unsigned, unsigned, void *, void **, void **>
      moduleLaunchKernel{"hipModuleLaunchKernel"};
  HipFunction<void **, size_t *, void *, const char *> moduleGetGlobal{
      "hipModuleGetGlobal"};
  HipFunction<> deviceSynchronize{"hipDeviceSynchronize"};
  HipFunction<void **, unsigned> eventCreateWithFlags{
      "hipEventCreateWithFlags"};
  HipFunction<void *> eventDestroy{"hipEventDestroy"};
  HipFunction<void *, void *> eventRecord{"hipEventRecord"};
  HipFunction<void *> eventSynchronize{"hipEventSynchronize"};
  HipFunction<float *, void *, void *> eventElapsedTime{"hipEventElapsedTime"};

private:
  Error check(StringRef function, int code) const;
  Error bindAll();
  void *find(const char *name) const;

  template <typename... Params>
  bool bind(HipFunction<Params...> &function) const {
    function.address =
        reinterpret_cast<int (*)(Params...)>(find(function.name));
    return function.address != nullptr;
  }

  void *handle = nullptr;
  const char *(*getErrorString)(int) = nullptr;
};

} // namespace wavetune

#endif // WAVETUNE_LIB_RUNTIME_HIPLIBRARY_H
