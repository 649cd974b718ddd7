// The memory that the stand-in's GPUs can reach.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_TEST_STANDIN_MEMORY_H
#define WAVETUNE_TEST_STANDIN_MEMORY_H

#include <cstddef>
#include <cstdint>
#include <map>

namespace wavetune::standin {

class Memory {
public:
  /// `Shared` is managed or pinned; `Registered` belongs to the caller.
  enum Kind : uint8_t { Device, Shared, Registered };
  struct Block {
    char *start;
    size_t bytes;
    Kind kind;
    int device;
  };

  /// With `isPrivate`, the host faults if it touches a device's memory.
  explicit Memory(bool isPrivate) : isPrivate(isPrivate) {}

  void *allocate(size_t bytes, Kind kind, int device);
  bool registerHost(void *start, size_t bytes);
  /// Fails unless a block starts there, and is registered or not as said.
  bool release(void *start, bool isRegistered);

  /// The block that holds the whole range, or null.
  const Block *find(const void *start, size_t bytes) const;
  bool reaches(int device, const void *start, size_t bytes) const;
  size_t usedBytes(int device) const;
  size_t blockCount() const { return blocks.size(); }
  /// Opens private memory for the stand-in's own work, or closes it.
  void expose(bool isOpen) const;

private:
  bool isPrivate;
  std::map<const char *, Block> blocks;
};

} // namespace wavetune::standin

#endif // WAVETUNE_TEST_STANDIN_MEMORY_H
