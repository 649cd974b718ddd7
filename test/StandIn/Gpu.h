// The state of the GPU that the stand-in pretends to be. README.md lists its
// settings.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_TEST_STANDIN_GPU_H
#define WAVETUNE_TEST_STANDIN_GPU_H

#include "CodeObject.h"
#include "GemmModel.h"
#include "wavetune/Runtime/HipAbi.h"
#include "wavetune/Target/AmdProbeShape.h"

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
  /// Without one, it follows a script.
  std::optional<GemmModel> model;
  double microseconds = 0;
  /// The fault that it has, if any.
  std::string fault;
  int64_t launches = 0;
  std::optional<AmdProbeShape> probe;
  /// What `probe` does, once its grid is known.
  std::optional<Probe> plan;
};

struct Dispatch {
  std::array<uint64_t, 3> grid, block;
  uint64_t dynamicLdsBytes;
  StringRef arguments;
};

struct Module {
  CodeObject object;
  std::string fault;
  std::map<std::string, Function> functions;
};

class Gpu {
public:
  static Gpu &get();

  /// What the entry point `name` must return before it does anything.
  Status enter(StringRef name);
  /// Returns `status`, and keeps `reason` for `hipGetErrorString`.
  Status refuse(Status status, const llvm::Twine &reason);

  Status fillProperties(void *properties, const hip::PropertyLayout &layout,
                        int device);
  Status allocate(void **memory, size_t bytes);
  Status free(void *memory);
  bool isAllocated(const void *start, size_t bytes) const;

  Status load(Module **module, const void *image);
  Status findFunction(Function **function, Module &module, StringRef name);
  Status launch(Function &function, const Dispatch &dispatch);

  const int devices;
  const size_t totalBytes;
  size_t usedBytes = 0;
  /// Scripted time, which only launches advance.
  double clockMicroseconds = 0;
  /// Between the two events of a pair, GEMMs are checked but not computed.
  bool timing = false;
  /// A kernel's fault shows only at the next wait, and then for good.
  Status pendingFault = Success, stickyFault = Success;
  std::string lastReason;

private:
  Gpu();
  void runGemm(const Function &function, const GemmModel &model,
               StringRef arguments);
  void runProbe(Function &function, const AmdProbeShape &shape,
                const Dispatch &dispatch);
  void runScript(Function &function, const Dispatch &dispatch);
  llvm::MutableArrayRef<char> bufferAt(char *pointer) const;
  /// The faults that do not depend on the output, which ends at `end`.
  void injectFault(StringRef fault, bool isLate, char *end);

  std::string arch;
  Target target;
  std::map<const char *, size_t> allocations;
};

} // namespace wavetune::standin

#endif // WAVETUNE_TEST_STANDIN_GPU_H
