// Makes wavetune's passes loadable into stock mlir-opt.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "wavetune/Support/PluginHost.h"
#include "wavetune/Transforms/Passes.h"

#include "mlir/Tools/Plugins/PassPlugin.h"

using namespace wavetune;

extern "C" LLVM_ATTRIBUTE_WEAK mlir::PassPluginLibraryInfo
mlirGetPassPluginInfo() {
  return {pluginFitsHost() ? MLIR_PLUGIN_API_VERSION : refusedPluginVersion,
          "wavetune", LLVM_VERSION_STRING, registerWavetunePasses};
}
