// Device memory that outlives a call: constants, and buffers for reuse.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_TOOLS_ROCM_RUNTIME_DEVICEMEMORY_H
#define WAVETUNE_TOOLS_ROCM_RUNTIME_DEVICEMEMORY_H

#include "wavetune/Support/Error.h"

#include <map>
#include <mutex>

namespace wavetune::rocm {

struct Hip;

class DeviceMemory {
public:
  Expected<void *> allocate(const Hip &hip, size_t bytes);
  /// Like `hipFree`, this waits for the device and takes any allocation.
  Error release(const Hip &hip, void *memory);

  using Digest = std::pair<uint64_t, uint64_t>;
  /// The current device's copy of a constant, which is made at the first call.
  Expected<void *> constant(const Hip &hip, const void *onHost, size_t bytes,
                            Digest digest);

  /// Frees the constants, and the buffers that are not in use.
  Error clear(const Hip &hip);

private:
  /// A device and a size.
  using Kind = std::pair<int, size_t>;

  Error freeIdle(const Hip &hip);

  std::recursive_mutex mutex;
  std::map<void *, Kind> inUse;
  std::multimap<Kind, void *> idle;
  size_t idleBytes = 0;
  std::map<std::pair<Kind, Digest>, void *> constants;
};

} // namespace wavetune::rocm

#endif // WAVETUNE_TOOLS_ROCM_RUNTIME_DEVICEMEMORY_H
