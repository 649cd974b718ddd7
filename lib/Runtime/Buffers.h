// Device memory for checking a kernel, and for timing one.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_LIB_RUNTIME_BUFFERS_H
#define WAVETUNE_LIB_RUNTIME_BUFFERS_H

#include "wavetune/Runtime/Device.h"

#include "llvm/Support/xxhash.h"

namespace wavetune {

llvm::XXH128_hash_t hashOf(StringRef bytes);

/// Fails if `what` needs more than is available of the `memory` that is named.
Error checkFits(StringRef what, int64_t needed, StringRef memory,
                Expected<int64_t> available);

/// A buffer between two bands of NaN. A stray write changes a band, and a stray
/// read spoils the result.
class GuardedBuffer {
public:
  static constexpr int64_t guardBytes = 64 << 10;

  /// The buffer itself starts as NaN too. `name` is for messages.
  static Expected<GuardedBuffer> create(Device &device, StringRef name,
                                        int64_t bytes);

  char *data() const { return memory.get() + guardBytes; }
  /// Replaces `bytes` by the content. Fails if a band has changed.
  Error read(std::string &bytes) const;
  Error checkGuards() const;
  /// Replaces the content by that of other memory on the device.
  Error copyFrom(const char *source) const;

private:
  Device *device = nullptr;
  std::string name;
  int64_t size = 0;
  DeviceMemory memory;
};

/// Copies of one operand, full of random values.
class RandomBuffers {
public:
  /// The distance between copies of `bytes` each.
  static int64_t strideFor(int64_t bytes);

  static Expected<RandomBuffers> create(Device &device, ElementType type,
                                        int64_t bytes, int64_t copies);

  char *copy(int64_t index) const { return memory.get() + index * stride; }

private:
  int64_t stride = 0;
  DeviceMemory memory;
};

} // namespace wavetune

#endif // WAVETUNE_LIB_RUNTIME_BUFFERS_H
