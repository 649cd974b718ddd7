// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "DeviceMemory.h"

#include "State.h"

using namespace wavetune;
using namespace wavetune::rocm;

constexpr size_t mostIdleBytes = size_t(1) << 30;

Error DeviceMemory::freeIdle(const Hip &hip) {
  Error error = Error::success();
  for (const auto &[kind, memory] : std::exchange(idle, {}))
    error = llvm::joinErrors(std::move(error), hip.call(hip.free, memory));
  idleBytes = 0;
  return error;
}

Expected<void *> DeviceMemory::allocate(const Hip &hip, size_t bytes) {
  WT_TRY(int device, hip.currentDevice());
  std::scoped_lock lock(mutex);
  Kind kind(device, bytes);
  void *memory = nullptr;
  if (auto found = idle.lower_bound(kind);
      found != idle.end() && found->first <= Kind(device, 2 * bytes)) {
    std::tie(kind, memory) = *found;
    idle.erase(found);
    idleBytes -= kind.second;
  } else if (Error error = hip.call(hip.malloc, &memory, bytes)) {
    if (idle.empty())
      return error;
    llvm::consumeError(std::move(error));
    WT_CHECK(freeIdle(hip));
    WT_CHECK(hip.call(hip.malloc, &memory, bytes));
  }
  inUse[memory] = kind;
  return memory;
}

/// The program may have freed `memory` with HIP, and got its address again.
static bool isStill(const Hip &hip, void *memory, size_t bytes) {
  void *start = nullptr;
  size_t found = 0;
  return !llvm::errorToBool(
             hip.call(hip.getAddressRange, &start, &found, memory)) &&
         start == memory && found >= bytes;
}

Error DeviceMemory::release(const Hip &hip, void *memory) {
  std::unique_lock lock(mutex);
  auto entry = inUse.extract(memory);
  lock.unlock();
  if (!entry)
    return hip.call(hip.free, memory);
  auto [device, bytes] = entry.mapped();
  // Only the current device can be waited for.
  if (bytes > mostIdleBytes ||
      llvm::expectedToOptional(hip.currentDevice()) != device ||
      !isStill(hip, memory, bytes) ||
      llvm::errorToBool(hip.call(hip.deviceSynchronize)))
    return hip.call(hip.free, memory);
  lock.lock();
  Error error =
      idleBytes + bytes > mostIdleBytes ? freeIdle(hip) : Error::success();
  idle.emplace(entry.mapped(), memory);
  idleBytes += bytes;
  return error;
}

Expected<void *> DeviceMemory::constant(const Hip &hip, const void *onHost,
                                        size_t bytes, Digest digest) {
  WT_TRY(int device, hip.currentDevice());
  std::scoped_lock lock(mutex);
  std::pair key(Kind(device, bytes), digest);
  if (auto found = constants.find(key); found != constants.end())
    return found->second;
  WT_TRY(void *copy, allocate(hip, bytes));
  inUse.erase(copy);
  Error error =
      hip.call(hip.memcpy, copy, onHost, bytes, hip::memcpyHostToDevice);
  // Another stream may read it next.
  if (!error)
    error = hip.call(hip.deviceSynchronize);
  if (error)
    return llvm::joinErrors(std::move(error), hip.call(hip.free, copy));
  return constants[key] = copy;
}

Error DeviceMemory::clear(const Hip &hip) {
  std::scoped_lock lock(mutex);
  for (const auto &[key, copy] : std::exchange(constants, {}))
    idle.emplace(key.first, copy);
  return freeIdle(hip);
}
