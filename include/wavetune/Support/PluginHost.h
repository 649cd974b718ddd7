// Whether the program that loads a plugin has the plugin's version of LLVM.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_SUPPORT_PLUGINHOST_H
#define WAVETUNE_SUPPORT_PLUGINHOST_H

#include "llvm/Config/llvm-config.h"

#include <cstdio>
#include <dlfcn.h>

namespace wavetune {

/// An API version that no program accepts.
constexpr unsigned refusedPluginVersion = 0;

/// Says on standard error why, if it has not. It uses nothing of LLVM's C++,
/// whose layouts are what differs.
inline bool pluginFitsHost() {
  // A lookup from the program finds its LLVM before any that the plugin brings.
  void *program = dlopen(nullptr, RTLD_LAZY);
  auto getVersion =
      reinterpret_cast<void (*)(unsigned *, unsigned *, unsigned *)>(
          dlsym(program, "LLVMGetVersion"));
  dlclose(program);
  unsigned major = LLVM_VERSION_MAJOR, minor = LLVM_VERSION_MINOR, patch = 0;
  if (getVersion)
    getVersion(&major, &minor, &patch);
  if (major == LLVM_VERSION_MAJOR && minor == LLVM_VERSION_MINOR)
    return true;
  std::fprintf(stderr,
               "error: wavetune's plugin was built for LLVM %d.%d, but this "
               "program has LLVM %u.%u\n"
               "note: use a program of LLVM %d.%d, or see install.md in "
               "wavetune's docs for other ways\n",
               LLVM_VERSION_MAJOR, LLVM_VERSION_MINOR, major, minor,
               LLVM_VERSION_MAJOR, LLVM_VERSION_MINOR);
  return false;
}

} // namespace wavetune

#endif // WAVETUNE_SUPPORT_PLUGINHOST_H
