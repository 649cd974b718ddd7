// The parameters of the LLVM plugin's pass.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_TRANSFORMS_PLUGINSETTINGS_H
#define WAVETUNE_TRANSFORMS_PLUGINSETTINGS_H

#include "wavetune/Transforms/LlvmKernels.h"

namespace wavetune {

struct PluginSettings {
  /// Reads the environment, which is all that clang can pass on, and then the
  /// pass's own `parameters`.
  static Expected<PluginSettings> read(StringRef parameters);
  Error set(StringRef name, StringRef value);

  std::string db, receipt;
  WavesOptions options;
};

} // namespace wavetune

#endif // WAVETUNE_TRANSFORMS_PLUGINSETTINGS_H
