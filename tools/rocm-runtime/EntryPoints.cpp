// The functions that MLIR's `gpu-to-llvm` and its translation of `gpu.binary`
// call, with the signatures of LLVM 22.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "State.h"
#include "wavetune/RocmRuntime.h"

#include "mlir/ExecutionEngine/CRunnerUtils.h"

using namespace wavetune;
using namespace wavetune::rocm;

/// It has `rank` sizes, and then as many strides.
using Descriptor = StridedMemRefType<char, 1>;

static State &state() { return State::get(); }

template <typename Owner, typename... Params>
static void call(StringRef entry, HipFunction<Params...> Owner::*function,
                 std::type_identity_t<Params>... args) {
  state().run(entry,
              [&](const Hip &hip) { return hip.call(hip.*function, args...); });
}

/// Waits for or frees `handle`, which is null if making it was skipped.
static void finish(StringRef entry, HipFunction<void *> Hip::*function,
                   void *handle) {
  state().cleanUp(entry, [&](const Hip &hip) {
    return handle ? hip.call(hip.*function, handle) : Error::success();
  });
}

static void *make(StringRef entry,
                  llvm::function_ref<Expected<void *>()> maker) {
  void *handle = nullptr;
  state().run(entry, [&](const Hip &) { return maker().moveInto(handle); });
  return handle;
}

static void refuse(StringRef entry, const char *reason) {
  state().run(entry, [&](const Hip &) { return makeError("{0}", reason); });
}

static char *startOf(const Descriptor &memref, int64_t elementBytes) {
  return memref.data + memref.offset * elementBytes;
}

template <typename T>
static StridedMemRefType<T, 1> deviceView(StringRef entry, T *onHost,
                                          int64_t offset, int64_t size,
                                          int64_t stride) {
  void *onDevice = nullptr;
  call(entry, &Hip::hostGetDevicePointer, &onDevice, onHost, 0);
  return {static_cast<T *>(onDevice),
          static_cast<T *>(onDevice),
          offset,
          {size},
          {stride}};
}

extern "C" {

const char *wavetuneRocmError() {
  static thread_local std::string text;
  text = state().firstError();
  return text.empty() ? nullptr : text.c_str();
}

void wavetuneRocmClearError() { state().clearError(); }

void mgpuSetDefaultDevice(int32_t device) {
  call(__func__, &Hip::setDevice, device);
}

Binary *mgpuModuleLoad(const char *image, size_t bytes) {
  return state().addBinary({image, bytes});
}

Binary *mgpuModuleLoadJIT(void *, int) {
  refuse(__func__, "HIP cannot load assembly: give gpu-module-to-binary the "
                   "option format=bin");
  return nullptr;
}

void mgpuModuleUnload(Binary *binary) { state().removeBinary(binary); }

void *mgpuModuleGetFunction(Binary *binary, const char *name) {
  return make(__func__, [&]() -> Expected<void *> {
    if (!binary)
      return makeError("the module of '{0}' was not loaded", name);
    return state().findFunction(*binary, name);
  });
}

void mgpuLaunchKernel(void *function, intptr_t gridX, intptr_t gridY,
                      intptr_t gridZ, intptr_t blockX, intptr_t blockY,
                      intptr_t blockZ, int32_t ldsBytes, void *stream,
                      void **params, void **extra, size_t) {
  for (intptr_t size : {gridX, gridY, gridZ, blockX, blockY, blockZ})
    if (!llvm::isUInt<32>(size))
      refuse(__func__,
             "a size of the grid or the block is negative or past 2^32 - 1");
  call(__func__, &Hip::moduleLaunchKernel, function, gridX, gridY, gridZ,
       blockX, blockY, blockZ, ldsBytes, stream, params, extra);
}

void *mgpuStreamCreate() {
  return make(__func__, [] { return state().takeStream(); });
}

void mgpuStreamDestroy(void *stream) {
  state().cleanUp(__func__, [&](const Hip &) {
    return stream ? state().returnStream(stream) : Error::success();
  });
}

void mgpuStreamSynchronize(void *stream) {
  // Null is also the default stream, which a caller may have chosen.
  state().cleanUp(__func__, [&](const Hip &hip) {
    return hip.call(hip.streamSynchronize, stream);
  });
}

void mgpuStreamWaitEvent(void *stream, void *event) {
  call(__func__, &Hip::streamWaitEvent, stream, event, 0);
}

void *mgpuEventCreate() {
  void *event = nullptr;
  call(__func__, &Hip::eventCreateWithFlags, &event, hip::eventDisableTiming);
  return event;
}

void mgpuEventDestroy(void *event) {
  finish(__func__, &Hip::eventDestroy, event);
}

void mgpuEventSynchronize(void *event) {
  finish(__func__, &Hip::eventSynchronize, event);
}

void mgpuEventRecord(void *event, void *stream) {
  // A later wait must cover the work that was queued before a failure.
  state().cleanUp(__func__, [&](const Hip &hip) {
    return event ? hip.call(hip.eventRecord, event, stream) : Error::success();
  });
}

void *mgpuMemAlloc(uint64_t bytes, void *, bool isHostShared) {
  void *memory = nullptr;
  if (bytes == 0)
    return nullptr;
  if (!isHostShared) {
    state().run(__func__, [&](const Hip &hip) {
      return state().memory.allocate(hip, bytes).moveInto(memory);
    });
    return memory;
  }
  call(__func__, &Hip::mallocManaged, &memory, bytes, hip::memAttachGlobal);
  return memory ? memory : state().allocateSubstitute(bytes);
}

void mgpuMemFree(void *memory, void *) {
  if (memory && !state().freeSubstitute(memory))
    state().cleanUp(__func__, [&](const Hip &hip) {
      return state().memory.release(hip, memory);
    });
}

/// wavetune's own lowering calls this for each constant operand.
void *wavetuneRocmConstant(const void *onHost, uint64_t bytes,
                           uint64_t digestLow, uint64_t digestHigh) {
  void *copy = nullptr;
  state().run(__func__, [&](const Hip &hip) {
    return state()
        .memory.constant(hip, onHost, bytes, {digestLow, digestHigh})
        .moveInto(copy);
  });
  return copy;
}

void mgpuMemcpy(void *to, void *from, size_t bytes, void *stream) {
  call(__func__, &Hip::memcpyAsync, to, from, bytes, hip::memcpyDefault,
       stream);
}

void mgpuMemset16(void *start, uint16_t value, size_t count, void *stream) {
  call(__func__, &Hip::memset16, start, value, count, stream);
}

void mgpuMemset32(void *start, int32_t value, size_t count, void *stream) {
  call(__func__, &Hip::memset32, start, value, count, stream);
}

void mgpuMemHostRegister(void *start, uint64_t bytes) {
  call(__func__, &Hip::hostRegister, start, bytes, 0);
}

void mgpuMemHostUnregister(void *start) {
  finish(__func__, &Hip::hostUnregister, start);
}

/// Registers all from the first element to the last, gaps included.
void mgpuMemHostRegisterMemRef(int64_t rank, Descriptor *memref,
                               int64_t elementBytes) {
  const int64_t *sizes = memref->sizes, *strides = sizes + rank;
  int64_t elements = 1;
  for (int64_t axis = 0; axis < rank; ++axis) {
    if (sizes[axis] == 0 || strides[axis] < 0)
      return refuse(__func__, "the memref is empty or has a negative stride");
    elements += (sizes[axis] - 1) * strides[axis];
  }
  mgpuMemHostRegister(startOf(*memref, elementBytes), elements * elementBytes);
}

void mgpuMemHostUnregisterMemRef(int64_t, Descriptor *memref,
                                 int64_t elementBytes) {
  mgpuMemHostUnregister(startOf(*memref, elementBytes));
}

// MLIR's own examples for ROCm call these two by name.
#pragma clang diagnostic ignored "-Wreturn-type-c-linkage"

StridedMemRefType<float, 1>
mgpuMemGetDeviceMemRef1dFloat(float *, float *aligned, int64_t offset,
                              int64_t size, int64_t stride) {
  return deviceView(__func__, aligned, offset, size, stride);
}

StridedMemRefType<int32_t, 1>
mgpuMemGetDeviceMemRef1dInt32(int32_t *, int32_t *aligned, int64_t offset,
                              int64_t size, int64_t stride) {
  return deviceView(__func__, aligned, offset, size, stride);
}

} // extern "C"
