// The builds of a user's kernel on one device, and their workloads.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_LIB_RUNTIME_KERNELBENCH_H
#define WAVETUNE_LIB_RUNTIME_KERNELBENCH_H

#include "WorkloadBench.h"

namespace wavetune {

class KernelBench {
public:
  /// The first of `codes` is the untuned kernel.
  KernelBench(Device &device, StringRef symbol, ArrayRef<std::string> codes);

  /// Makes the workload's buffers and records the untuned kernel's outputs.
  Error addWorkload(const KernelWorkload &workload);
  Expected<Calibration> calibrate(size_t workload);
  Error check(size_t candidate, size_t workload);
  Expected<double> time(size_t candidate, size_t workload);

  bool has(size_t candidate, size_t workload) const {
    return candidate < builds.size() && workload < workloads.size();
  }

private:
  struct Build {
    std::string code;
    DeviceModule module;
    DeviceKernel kernel = nullptr;
  };

  /// Loads on first use, so that a bad code object fails only its candidate.
  Expected<DeviceKernel> kernelOf(size_t candidate);

  Device &device;
  std::string symbol;
  std::vector<Build> builds;
  std::vector<WorkloadBench> workloads;
};

} // namespace wavetune

#endif // WAVETUNE_LIB_RUNTIME_KERNELBENCH_H
