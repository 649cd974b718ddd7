// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Memory.h"

#include <sys/mman.h>

using namespace wavetune::standin;

constexpr int readWrite = PROT_READ | PROT_WRITE;

void *Memory::allocate(size_t bytes, Kind kind, int device) {
  // The spare byte keeps one block's end from being the next one's start.
  void *pages = mmap(nullptr, bytes + 1,
                     isPrivate && kind == Device ? PROT_NONE : readWrite,
                     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pages == MAP_FAILED)
    return nullptr;
  auto *start = static_cast<char *>(pages);
  blocks[start] = {start, bytes, kind, device};
  return start;
}

bool Memory::registerHost(void *start, size_t bytes) {
  auto *first = static_cast<char *>(start);
  return first && bytes && !find(first, 1) &&
         blocks.try_emplace(first, first, bytes, Registered, -1).second;
}

bool Memory::release(void *start, bool isRegistered) {
  auto found = blocks.find(static_cast<char *>(start));
  if (found == blocks.end() ||
      (found->second.kind == Registered) != isRegistered)
    return false;
  if (!isRegistered)
    munmap(start, found->second.bytes + 1);
  blocks.erase(found);
  return true;
}

const Memory::Block *Memory::find(const void *start, size_t bytes) const {
  const auto *first = static_cast<const char *>(start);
  auto after = blocks.upper_bound(first);
  if (after == blocks.begin())
    return nullptr;
  const Block &block = std::prev(after)->second;
  return size_t(first - block.start) + bytes <= block.bytes ? &block : nullptr;
}

bool Memory::reaches(int device, const void *start, size_t bytes) const {
  const Block *block = find(start, bytes);
  return block && (block->kind != Device || block->device == device);
}

size_t Memory::usedBytes(int device) const {
  size_t used = 0;
  for (const auto &[start, block] : blocks)
    used += block.device == device ? block.bytes : 0;
  return used;
}

void Memory::expose(bool isOpen) const {
  for (const auto &[start, block] : blocks)
    if (isPrivate && block.kind == Device)
      mprotect(block.start, block.bytes + 1, isOpen ? readWrite : PROT_NONE);
}
