// The builds of a user's kernel on one device, and their workloads.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_LIB_RUNTIME_KERNELBENCH_H
#define WAVETUNE_LIB_RUNTIME_KERNELBENCH_H

#include "WorkloadBench.h"

#include <map>

namespace wavetune {

class KernelBench {
public:
  /// The first of `codes` is the untuned kernel.
  KernelBench(Device &device, StringRef symbol, ArrayRef<std::string> codes);

  /// Makes the workload's buffers and records the untuned kernel's outputs.
  Error addWorkload(const KernelWorkload &workload);
  /// Gives a candidate its own code, sizes and scalars for a workload.
  void addLaunch(size_t candidate, size_t workload, KernelWorkload launch);
  Expected<Calibration> calibrate(size_t workload);
  Error check(size_t candidate, size_t workload);
  Expected<double> time(size_t candidate, size_t workload);

  bool has(size_t candidate, size_t workload) const {
    return workload < workloads.size() &&
           (candidate < codes.size() ||
            launches.contains({candidate, workload}));
  }

private:
  /// Loads on first use, so that a bad code object fails only its candidate.
  Expected<LoadedKernel> kernelOf(size_t candidate, size_t workload);

  Device &device;
  std::string symbol;
  std::vector<std::string> codes;
  /// By candidate and workload. Any other is that of candidate 0.
  std::map<std::pair<size_t, size_t>, KernelWorkload> launches;
  /// By their code.
  llvm::StringMap<DeviceModule> modules;
  std::vector<WorkloadBench> workloads;
};

} // namespace wavetune

#endif // WAVETUNE_LIB_RUNTIME_KERNELBENCH_H
