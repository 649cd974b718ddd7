// What the `mgpu` entry points share: HIP, the first failure, and the handles
// that outlive a call.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_TOOLS_ROCM_RUNTIME_STATE_H
#define WAVETUNE_TOOLS_ROCM_RUNTIME_STATE_H

#include "../../lib/Runtime/HipLibrary.h"
#include "DeviceMemory.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/StringMap.h"

#include <map>
#include <mutex>

namespace wavetune::rocm {

/// HIP, with the entry points that the tuner does not need.
struct Hip : HipLibrary {
  static Expected<Hip> load();
  Expected<int> currentDevice() const;

  HipFunction<int *> getDevice{"hipGetDevice"};
  HipFunction<void **> streamCreate{"hipStreamCreate"};
  HipFunction<void *> streamDestroy{"hipStreamDestroy"};
  HipFunction<void *> streamSynchronize{"hipStreamSynchronize"};
  HipFunction<void *, void *, unsigned> streamWaitEvent{"hipStreamWaitEvent"};
  HipFunction<void **, size_t, unsigned> mallocManaged{"hipMallocManaged"};
  HipFunction<void *, const void *, size_t, int, void *> memcpyAsync{
      "hipMemcpyAsync"};
  HipFunction<void *, uint16_t, size_t, void *> memset16{"hipMemsetD16Async"};
  HipFunction<void *, int, size_t, void *> memset32{"hipMemsetD32Async"};
  HipFunction<void *, size_t, unsigned> hostRegister{"hipHostRegister"};
  HipFunction<void **, size_t *, void *> getAddressRange{
      "hipMemGetAddressRange"};
  HipFunction<void *> hostUnregister{"hipHostUnregister"};
  HipFunction<void **, void *, unsigned> hostGetDevicePointer{
      "hipHostGetDevicePointer"};
};

/// A `gpu.binary`. A HIP module belongs to one device, and MLIR loads binaries
/// before `main` can choose one, so each device loads it at its first launch.
struct Binary {
  struct Loaded {
    void *module = nullptr;
    llvm::StringMap<void *> functions;
  };
  std::string image;
  std::map<int, Loaded> byDevice;
};

class State {
public:
  using Work = llvm::function_ref<Error(const Hip &)>;

  static State &get();

  /// Does `work` unless something has failed, and reports its failure. That
  /// ends a program that does not handle failures.
  void run(StringRef entry, Work work);
  /// Does `work`, which waits or frees, after a failure too.
  void cleanUp(StringRef entry, Work work);
  std::string firstError();
  void clearError();
  /// Ends the process with a failure if nothing has asked for the last one.
  void exitIfUnheard();

  Binary *addBinary(StringRef image);
  void removeBinary(Binary *binary);
  Expected<void *> findFunction(Binary &binary, const char *name);

  /// MLIR makes and destroys a stream around each launch, and HIP's are slow to
  /// make, so they are kept for the next.
  Expected<void *> takeStream();
  Error returnStream(void *stream);

  /// Plain memory in place of shared memory that could not be had, since the
  /// program will write to it regardless.
  void *allocateSubstitute(size_t bytes);
  bool freeSubstitute(void *start);

  DeviceMemory memory;

private:
  Expected<const Hip *> open();
  void close();
  void report(StringRef entry, Error error);
  Error unload(Binary &binary);

  std::mutex mutex;
  /// Set once, and unchanged after that.
  std::optional<Hip> hip;
  bool isClosed = false;
  std::string failure;
  /// Whether the program has ever asked for a failure, and has for this one.
  bool hasAsked = false, isHeard = false;
  llvm::DenseSet<Binary *> binaries;
  llvm::DenseMap<void *, int> streamDevices;
  std::map<int, SmallVector<void *>> idleStreams;
  llvm::DenseSet<void *> substitutes;
};

} // namespace wavetune::rocm

#endif // WAVETUNE_TOOLS_ROCM_RUNTIME_STATE_H
