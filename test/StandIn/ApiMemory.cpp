// The entry points that allocate, copy and fill memory.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Call.h"

#include <cstring>

using namespace wavetune;
using namespace wavetune::standin;

static std::string bytesOf(size_t bytes) {
  return "bytes=" + std::to_string(bytes);
}

static bool isOnDevice(const void *pointer) {
  const Memory::Block *block = gpu().memory.find(pointer, 1);
  return block && block->kind == Memory::Device;
}

static std::string describeCopy(const void *to, const void *from,
                                size_t bytes) {
  return llvm::formatv("{0}-to-{1} {2}", isOnDevice(from) ? "device" : "host",
                       isOnDevice(to) ? "device" : "host", bytesOf(bytes));
}

static bool fitsCopy(const void *pointer, size_t bytes, int kind,
                     int deviceKind) {
  const Memory::Block *block = gpu().memory.find(pointer, 1);
  if (!pointer || (block && !gpu().memory.find(pointer, bytes)))
    return false;
  if (kind == hip::memcpyDefault || (block && block->kind != Memory::Device))
    return true;
  return (block != nullptr) ==
         (kind == deviceKind || kind == hip::memcpyDeviceToDevice);
}

static Status copy(void *to, const void *from, size_t bytes, int kind,
                   const Stream *stream) {
  if (Status status = gpu().checkStream(stream); status || !bytes)
    return status;
  if (gpu().timing)
    return gpu().refuse(InvalidValue, "a copy lies inside a timed span");
  if (!fitsCopy(to, bytes, kind, hip::memcpyHostToDevice) ||
      !fitsCopy(from, bytes, kind, hip::memcpyDeviceToHost))
    return gpu().refuse(InvalidValue, "the copy's range or direction is wrong");
  gpu().enqueue(stream, [=] { std::memmove(to, from, bytes); });
  // A copy of pageable memory is over when the call returns.
  bool isPageable = !gpu().memory.find(to, 1) || !gpu().memory.find(from, 1);
  return isPageable ? gpu().wait() : Success;
}

template <typename T>
static Status fill(void *start, T value, size_t count, const Stream *stream) {
  if (Status status = gpu().checkStream(stream); status || !count)
    return status;
  if (!gpu().isAllocated(start, count * sizeof(T)))
    return gpu().refuse(InvalidValue, "the range to fill is not the device's");
  gpu().enqueue(stream,
                [=] { std::fill_n(static_cast<T *>(start), count, value); });
  return Success;
}

static Status release(void *pointer, bool isRegistered) {
  Status status = gpu().wait();
  if (pointer && !gpu().memory.release(pointer, isRegistered))
    return gpu().refuse(InvalidValue, "the pointer was not allocated");
  return status;
}

extern "C" {

int hipMemGetInfo(size_t *available, size_t *total) {
  ENTER();
  *total = gpu().totalBytes;
  *available = *total - gpu().memory.usedBytes(Gpu::device);
  return Success;
}

int hipMalloc(void **memory, size_t bytes) {
  ENTER(bytesOf(bytes));
  return gpu().allocate(memory, bytes, Memory::Device);
}

int hipMallocManaged(void **memory, size_t bytes, unsigned flags) {
  ENTER(bytesOf(bytes));
  if (flags != hip::memAttachGlobal || !bytes)
    return gpu().refuse(InvalidValue, "the flags or the size are wrong");
  return gpu().allocate(memory, bytes, Memory::Shared);
}

int hipFree(void *memory) {
  ENTER();
  return release(memory, /*isRegistered=*/false);
}

int hipMemGetAddressRange(void **start, size_t *bytes, void *pointer) {
  ENTER();
  const Memory::Block *block = gpu().memory.find(pointer, 1);
  if (!block)
    return gpu().refuse(InvalidValue, "the pointer was not allocated");
  *start = block->start;
  *bytes = block->bytes;
  return Success;
}

int hipHostRegister(void *memory, size_t bytes, unsigned) {
  ENTER(bytesOf(bytes));
  return gpu().memory.registerHost(memory, bytes)
             ? Success
             : gpu().refuse(InvalidValue, "the range is empty or registered");
}

int hipHostUnregister(void *memory) {
  ENTER();
  return release(memory, /*isRegistered=*/true);
}

int hipHostGetDevicePointer(void **onDevice, void *onHost, unsigned) {
  ENTER();
  if (!gpu().memory.find(onHost, 1) || isOnDevice(onHost))
    return gpu().refuse(InvalidValue, "the memory is not registered");
  *onDevice = onHost;
  return Success;
}

int hipMemcpy(void *to, const void *from, size_t bytes, int kind) {
  ENTER(describeCopy(to, from, bytes));
  if (Status status = gpu().wait())
    return status;
  return copy(to, from, bytes, kind, nullptr);
}

int hipMemcpyAsync(void *to, const void *from, size_t bytes, int kind,
                   Stream *stream) {
  ENTER(nameOf(stream) + " " + describeCopy(to, from, bytes));
  return copy(to, from, bytes, kind, stream);
}

int hipMemset(void *start, int value, size_t bytes) {
  ENTER(bytesOf(bytes));
  return fill(start, char(value), bytes, nullptr);
}

int hipMemsetAsync(void *start, int value, size_t bytes, Stream *stream) {
  ENTER(nameOf(stream) + " " + bytesOf(bytes));
  return fill(start, char(value), bytes, stream);
}

int hipMemsetD16Async(void *start, uint16_t value, size_t count,
                      Stream *stream) {
  ENTER(nameOf(stream) + " " + bytesOf(count * sizeof(value)));
  return fill(start, value, count, stream);
}

int hipMemsetD32Async(void *start, int32_t value, size_t count,
                      Stream *stream) {
  ENTER(nameOf(stream) + " " + bytesOf(count * sizeof(value)));
  return fill(start, value, count, stream);
}

} // extern "C"
