// One GEMM on one device: the buffers, the reference, and the kernels under
// test.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_LIB_RUNTIME_GEMMBENCH_H
#define WAVETUNE_LIB_RUNTIME_GEMMBENCH_H

#include "Buffers.h"
#include "wavetune/Runtime/Reference.h"
#include "wavetune/Runtime/Runner.h"

#include "llvm/Support/xxhash.h"

namespace wavetune {

class GemmBench {
public:
  /// Fails, before it allocates, if the problem does not fit in memory.
  static Expected<std::unique_ptr<GemmBench>>
  create(Device &device, const GemmProblem &problem);
  GemmBench(Device &device, const GemmProblem &problem);

  /// Loads a candidate, runs it once, and keeps it if it did all and only what
  /// it should. After a failure, the buffers can no longer be trusted.
  Error admit(const Candidate &candidate);
  /// Unloads the candidates.
  void clear() { admitted.clear(); }

  /// Times the first candidate that was admitted.
  Expected<Timing> time(std::optional<double> toBeatMicroseconds);
  /// Times all that were admitted against each other.
  Expected<std::vector<Timing>> race();

private:
  struct Loaded {
    DeviceModule module;
    std::vector<std::pair<DeviceKernel, Launch>> launches;
    GuardedBuffer workspace;
  };
  using Hash = llvm::XXH128_hash_t;

  struct Input {
    GuardedBuffer buffer;
    Hash hash = {};
  };
  /// What differs between the runs of a check.
  struct CheckRun {
    Input a, bias;
    std::string initialC, output;
  };

  Expected<Input> upload(StringRef name, StringRef bytes);
  Error makeCheckBuffers();
  Error makeTimingBuffers();
  Expected<Loaded> load(const Candidate &candidate);
  Error launch(const Loaded &loaded, char *a, char *b, char *c, char *bias);
  Error checkUnchanged(const Input &input, StringRef name);
  Error runOnce(const Loaded &loaded, CheckRun &run);
  Error checkOutput();
  Expected<double> timeRuns(size_t index, int runs);

  Device &device;
  GemmProblem problem;
  GemmReference reference;
  std::vector<Loaded> admitted;

  std::vector<CheckRun> checkRuns;
  Input checkB;
  GuardedBuffer checkC;
  std::string readBack;
  /// Of outputs that have passed. Most right kernels give these very bytes.
  std::vector<Hash> rightOutputs;

  RandomBuffers timingA, timingB, timingC, timingBias;
  int64_t copies = 1, nextCopy = 0;
  bool coldCaches = false;
};

} // namespace wavetune

#endif // WAVETUNE_LIB_RUNTIME_GEMMBENCH_H
