// Kernel entries for compilers that cannot load the plugin.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_DATABASE_KERNELEXPORT_H
#define WAVETUNE_DATABASE_KERNELEXPORT_H

#include "wavetune/Database/KernelEntry.h"

namespace wavetune {

/// A sweep defines this, so that stored values do not replace its candidates'.
constexpr StringRef sweepingMacro = "WAVETUNE_SWEEPING";

struct ExportOptions {
  /// Keeps only this processor, and chooses among its chips and features.
  std::optional<Target> target;
  /// Kernels that get a macro even if only a glob names them.
  std::vector<std::string> kernels;
  /// Hears of each entry that is left out, and of each choice that is a guess.
  std::function<void(const std::string &)> warn = [](const std::string &) {};
};

/// A C++ header in which `WAVETUNE_KERNEL(name)` stands for a kernel's
/// attributes on the processor being compiled for. Fails if two kernels would
/// share a macro.
Expected<std::string> makeAttributeHeader(ArrayRef<KernelEntry> entries,
                                          const ExportOptions &options = {});

/// The part of that header that defines the kernels' parameters. With
/// `options.kernels`, only those kernels' are taken.
Expected<std::string> makeParameterMacros(ArrayRef<KernelEntry> entries,
                                          const ExportOptions &options = {});

/// A JSON array of `target`, `kernel`, `glob` and LLVM's function `attributes`,
/// with each processor's most specific names first.
Expected<std::string> makeAttributeJson(ArrayRef<KernelEntry> entries,
                                        const ExportOptions &options = {});

} // namespace wavetune

#endif // WAVETUNE_DATABASE_KERNELEXPORT_H
