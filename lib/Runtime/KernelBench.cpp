// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "KernelBench.h"

#include <cmath>

using namespace wavetune;

KernelBench::KernelBench(Device &device, StringRef symbol,
                         ArrayRef<std::string> codes)
    : device(device), symbol(symbol), codes(codes) {}

Expected<LoadedKernel> KernelBench::kernelOf(size_t candidate,
                                             size_t workload) {
  const KernelWorkload &launch = launches.at(
      {launches.contains({candidate, workload}) ? candidate : 0, workload});
  bool hasOwn = !launch.code.empty();
  StringRef code = hasOwn ? launch.code : codes[candidate];
  if (!modules.contains(code)) {
    WT_TRY(DeviceModule module, device.load(code));
    modules[code] = std::move(module);
  }
  const DeviceModule &module = modules.at(code);
  WT_TRY(DeviceKernel kernel,
         device.findKernel(module, hasOwn ? launch.symbol : symbol));
  return LoadedKernel{kernel, &module, &launch};
}

void KernelBench::addLaunch(size_t candidate, size_t workload,
                            KernelWorkload launch) {
  launches[{candidate, workload}] = std::move(launch);
}

Error KernelBench::addWorkload(const KernelWorkload &workload) {
  addLaunch(0, workloads.size(), workload);
  WT_TRY(LoadedKernel untuned, kernelOf(0, workloads.size()));
  WT_TRY(WorkloadBench bench, WorkloadBench::create(device, workload));
  WT_CHECK(
      withContext("the untuned kernel failed", bench.recordOutputs(untuned)));
  workloads.push_back(std::move(bench));
  return Error::success();
}

Expected<Calibration> KernelBench::calibrate(size_t workload) {
  WT_TRY(LoadedKernel untuned, kernelOf(0, workload));
  return workloads[workload].calibrate(untuned);
}

Error KernelBench::check(size_t candidate, size_t workload) {
  WT_TRY(LoadedKernel kernel, kernelOf(candidate, workload));
  return workloads[workload].check(kernel);
}

Expected<double> KernelBench::time(size_t candidate, size_t workload) {
  WT_TRY(LoadedKernel kernel, kernelOf(candidate, workload));
  WT_TRY(double microseconds, workloads[workload].run(kernel));
  if (!std::isfinite(microseconds) || microseconds <= 0)
    return makeError("the device's timer gave {0} us for a launch",
                     microseconds);
  return microseconds;
}
