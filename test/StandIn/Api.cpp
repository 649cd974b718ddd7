// The entry points that every release of HIP has.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Gpu.h"
#include "Settings.h"

#include <cstring>

using namespace wavetune;
using namespace wavetune::standin;

namespace {
struct Event {
  std::optional<double> microseconds;
  bool reached = false;
};
} // namespace

static Gpu &gpu() { return Gpu::get(); }

#define ENTER()                                                                \
  if (Status status = gpu().enter(__func__))                                   \
  return status

static Status waitForKernels() {
  gpu().stickyFault = gpu().pendingFault;
  return gpu().enter("wait");
}

/// The argument buffer in the `extra` list of a launch.
static StringRef findArguments(void **extra) {
  const char *buffer = nullptr;
  size_t size = 0;
  for (; extra && size_t(extra[0]) != hip::launchEnd; extra += 2) {
    if (size_t(extra[0]) == hip::launchBufferPointer)
      buffer = static_cast<char *>(extra[1]);
    if (size_t(extra[0]) == hip::launchBufferSize)
      size = *static_cast<size_t *>(extra[1]);
  }
  return buffer ? StringRef(buffer, size) : StringRef();
}

extern "C" {

const char *hipGetErrorString(int) { return gpu().lastReason.c_str(); }

int hipInit(unsigned flags) {
  ENTER();
  return flags == 0 ? Success : gpu().refuse(InvalidValue, "flags must be 0");
}

int hipRuntimeGetVersion(int *version) {
  ENTER();
  *version = 0;
  return Success;
}

int hipGetDeviceCount(int *count) {
  ENTER();
  *count = gpu().devices;
  return Success;
}

int hipSetDevice(int device) {
  ENTER();
  if (device < 0 || device >= gpu().devices)
    return gpu().refuse(InvalidDevice, "invalid device ordinal");
  return Success;
}

int hipGetDeviceProperties(void *properties, int device) {
  ENTER();
  return gpu().fillProperties(properties, hip::oldProperties, device);
}

int hipDeviceGetPCIBusId(char *address, int size, int device) {
  ENTER();
  auto [bus, function] = pciPlace(device);
  std::snprintf(address, size, "0001:%02x:02.%x", bus, function);
  return Success;
}

int hipDeviceGetUuid(char *uuid, int device) {
  ENTER();
  std::string digits = llvm::formatv("{0:x-16}", 0xabc000 + device);
  llvm::copy(digits, uuid);
  return Success;
}

int hipMemGetInfo(size_t *available, size_t *total) {
  ENTER();
  *total = gpu().totalBytes;
  *available = *total - gpu().usedBytes;
  return Success;
}

int hipMalloc(void **memory, size_t bytes) {
  ENTER();
  return gpu().allocate(memory, bytes);
}

int hipFree(void *memory) {
  ENTER();
  return gpu().free(memory);
}

int hipMemcpy(void *to, const void *from, size_t bytes, int kind) {
  ENTER();
  if (Status status = waitForKernels())
    return status;
  if (gpu().timing)
    return gpu().refuse(InvalidValue, "a copy lies inside a timed span");
  bool within = kind == hip::memcpyDeviceToDevice;
  if (gpu().isAllocated(to, bytes) !=
          (within || kind == hip::memcpyHostToDevice) ||
      gpu().isAllocated(from, bytes) !=
          (within || kind == hip::memcpyDeviceToHost))
    return gpu().refuse(InvalidValue, "the copy's range or direction is wrong");
  std::memcpy(to, from, bytes);
  return Success;
}

int hipModuleLoadData(Module **module, const void *image) {
  ENTER();
  return gpu().load(module, image);
}

int hipModuleUnload(Module *module) {
  ENTER();
  delete module;
  return Success;
}

int hipModuleGetFunction(Function **function, Module *module,
                         const char *name) {
  ENTER();
  return gpu().findFunction(function, *module, name);
}

int hipModuleLaunchKernel(Function *function, unsigned gridX, unsigned gridY,
                          unsigned gridZ, unsigned blockX, unsigned blockY,
                          unsigned blockZ, unsigned ldsBytes, void *,
                          void **params, void **extra) {
  ENTER();
  if (params)
    return gpu().refuse(InvalidValue, "arguments must be passed in 'extra'");
  return gpu().launch(*function, {{gridX, gridY, gridZ},
                                  {blockX, blockY, blockZ},
                                  ldsBytes,
                                  findArguments(extra)});
}

int hipDeviceSynchronize() {
  ENTER();
  return waitForKernels();
}

int hipEventCreate(Event **event) {
  ENTER();
  *event = new Event;
  return Success;
}

int hipEventDestroy(Event *event) {
  ENTER();
  delete event;
  return Success;
}

int hipEventRecord(Event *event, void *) {
  ENTER();
  *event = {gpu().clockMicroseconds};
  gpu().timing = !gpu().timing;
  return Success;
}

int hipEventSynchronize(Event *event) {
  ENTER();
  event->reached = true;
  return waitForKernels();
}

int hipEventElapsedTime(float *milliseconds, Event *start, Event *stop) {
  ENTER();
  if (!start->microseconds || !stop->microseconds)
    return gpu().refuse(InvalidHandle, "an event was not recorded");
  if (!stop->reached)
    return gpu().refuse(NotReady, "the event was not waited for");
  *milliseconds = float((*stop->microseconds - *start->microseconds) / 1e3);
  return Success;
}

} // extern "C"
