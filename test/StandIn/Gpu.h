// The state of the GPU that the stand-in pretends to be. README.md lists its
// settings.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_TEST_STANDIN_GPU_H
#define WAVETUNE_TEST_STANDIN_GPU_H

#include "CodeObject.h"
#include "Memory.h"
#include "wavetune/Ops/Probe/AmdProbeShape.h"
#include "wavetune/Runtime/HipAbi.h"

#include <mutex>
#include <set>

namespace wavetune::standin {

/// Values of `hipError_t`.
enum Status : uint16_t {
  Success = 0,
  InvalidValue = 1,
  OutOfMemory = 2,
  NoDevice = 100,
  InvalidDevice = 101,
  NoBinaryForGpu = 209,
  InvalidHandle = 400,
  NotFound = 500,
  NotReady = 600,
  IllegalAddress = 700,
  Unknown = 999,
};

struct Function {
  KernelInfo info;
  Emulator *emulator = nullptr;
  /// The scripted time of a GEMM's kernel, and otherwise 0.
  double microseconds = 0;
  /// The fault that it has, if any.
  std::string fault;
  int64_t launches = 0;
  std::optional<AmdProbeShape> probe;
  /// What `probe` does, once its grid is known.
  std::optional<Probe> plan;
  /// The end of what it wrote when it was last executed.
  char *outputEnd = nullptr;
  std::string name;
  int device = 0;
};

struct Module {
  CodeObject object;
  std::string fault;
  std::map<std::string, Function> functions;
  int device = 0;
  /// The variables that have been asked for, which count as registered memory.
  std::vector<void *> variables = {};
};

struct Stream {
  int id = 0, device = 0;
};

/// The scripted time of the kernel `name`, if it is a GEMM's, and otherwise 0.
double gemmMicroseconds(StringRef name, uint64_t hash);

/// What one launch's time is multiplied by.
double noiseFactor();

class Gpu {
public:
  static Gpu &get();

  /// What the entry point `name` must return before it does anything.
  Status enter(StringRef name);
  /// Returns `status`, and keeps `reason` for `hipGetErrorString`.
  Status refuse(Status status, const llvm::Twine &reason);

  Status fillProperties(void *properties, const hip::PropertyLayout &layout,
                        int ordinal);
  Status allocate(void **pointer, size_t bytes, Memory::Kind kind);
  /// Whether a kernel on the current device may touch the range.
  bool isAllocated(const void *start, size_t bytes) const {
    return memory.reaches(device, start, bytes);
  }

  /// Fails unless `stream` is null, or else is alive.
  Status checkStream(const Stream *stream);
  /// Does `work` at once on the null stream, and at the next wait on another.
  void enqueue(const Stream *stream, std::function<void()> work);
  /// Does all the work that is queued, and shows a kernel's fault.
  Status wait();

  Status load(Module **module, const void *image);
  Status findFunction(Function **function, Module &module, StringRef name);
  Status launch(Function &function, const Dispatch &dispatch,
                const Stream *stream);

  const int devices;
  const size_t totalBytes;
  /// Each entry point holds it throughout.
  std::mutex mutex;
  Memory memory;
  std::set<const Stream *> streams;
  int streamsMade = 0, liveEvents = 0, liveModules = 0;
  /// Scripted time, which only launches advance.
  double clockMicroseconds = 0;
  /// Between the two events of a pair, a GEMM or a probe is executed only if it
  /// never has been.
  bool timing = false;
  /// A kernel's fault shows only at the next wait, and then for good.
  Status pendingFault = Success, stickyFault = Success;
  static inline thread_local std::string lastReason;
  static inline thread_local int device = 0;

private:
  Gpu();
  const std::string &archOf(int ordinal) const;
  Target target() const;
  void runQueued();
  /// Runs the code on the emulator. A finding is a fault of the device.
  void execute(Function &function, const Dispatch &dispatch);
  void runGenerated(Function &function, const Dispatch &dispatch);
  void runUsersKernel(Function &function, const Dispatch &dispatch);
  llvm::MutableArrayRef<char> bufferAt(char *pointer) const;
  /// The faults that do not depend on the output, which ends at `end`.
  void injectFault(StringRef fault, bool isLate, char *end);

  std::vector<std::string> archs;
  std::string faultReason = "an illegal memory access was encountered";
  /// The work of all streams, each piece with its device.
  std::vector<std::pair<int, std::function<void()>>> queue;
};

} // namespace wavetune::standin

#endif // WAVETUNE_TEST_STANDIN_GPU_H
