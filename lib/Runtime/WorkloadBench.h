// One workload of a user's kernel on a device: its buffers, and the outputs
// that the untuned kernel leaves in them.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_LIB_RUNTIME_WORKLOADBENCH_H
#define WAVETUNE_LIB_RUNTIME_WORKLOADBENCH_H

#include "Buffers.h"
#include "KernelData.h"
#include "Protocol.h"

namespace wavetune {

struct LoadedKernel {
  DeviceKernel kernel;
  const DeviceModule *module;
  /// It has the same buffers as the bench's workload, but maybe in other sizes.
  const KernelWorkload *launch;
};

class WorkloadBench {
public:
  /// Fails, before it allocates, if the buffers do not fit in memory.
  static Expected<WorkloadBench> create(Device &device,
                                        const KernelWorkload &workload);

  /// Runs the untuned kernel once, for the outputs that `check` expects.
  Error recordOutputs(const LoadedKernel &untuned);
  /// Runs it again, and sets each tolerance that the user has not.
  Expected<Calibration> calibrate(const LoadedKernel &untuned);

  /// Fails unless a launch gives the recorded outputs.
  Error check(const LoadedKernel &kernel);
  /// Restores the buffers, and returns the microseconds of one launch on them.
  Expected<double> run(const LoadedKernel &kernel);

private:
  struct Buffer {
    std::string name;
    ElementType type = {};
    std::optional<double> tolerance;
    double leastTolerance = 0;
    bool sizeVaries = false;
    /// Absent for a variable of the code.
    std::optional<GuardedBuffer> live;
    /// Where the latest launch had it, and how many of its bytes.
    char *address = nullptr;
    int64_t size = 0;
    DeviceMemory initial;
    llvm::XXH128_hash_t initialHash = {};
    std::string expected;
    /// The most by which the untuned kernel has differed from itself.
    double variation = 0;

    bool isWritten() const;
    /// Returns what the user should know of how it is compared, if anything.
    Expected<std::string> settleTolerance(bool isOtherWritten);
  };

  Error addBuffer(const KernelArgument &argument, size_t index, bool isGlobal);
  /// Restores the buffers, and returns the bytes of the arguments.
  Expected<std::string> restore(const LoadedKernel &kernel);
  Expected<std::string> read(const Buffer &buffer) const;
  Expected<Difference> compare(const Buffer &buffer) const;

  Device *device = nullptr;
  /// The arguments' first, and then the variables.
  std::vector<Buffer> buffers;
};

} // namespace wavetune

#endif // WAVETUNE_LIB_RUNTIME_WORKLOADBENCH_H
