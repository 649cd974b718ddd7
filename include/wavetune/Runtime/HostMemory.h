// How much memory a process can take before Linux kills it.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_RUNTIME_HOSTMEMORY_H
#define WAVETUNE_RUNTIME_HOSTMEMORY_H

#include "wavetune/Support/Error.h"

namespace wavetune {

/// The least of `MemAvailable` and of what each enclosing cgroup has left.
/// `root` is the directory that holds `proc` and `sys`.
Expected<int64_t> availableHostBytes(StringRef root = "");

} // namespace wavetune

#endif // WAVETUNE_RUNTIME_HOSTMEMORY_H
