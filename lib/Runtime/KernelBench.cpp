// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "KernelBench.h"

#include <cmath>

using namespace wavetune;

KernelBench::KernelBench(Device &device, StringRef symbol,
                         ArrayRef<std::string> codes)
    : device(device), symbol(symbol) {
  for (const std::string &code : codes)
    builds.emplace_back().code = code;
}

Expected<DeviceKernel> KernelBench::kernelOf(size_t candidate) {
  Build &build = builds[candidate];
  if (!build.kernel) {
    WT_TRY(build.module, device.load(build.code));
    WT_TRY(build.kernel, device.findKernel(build.module, symbol));
  }
  return build.kernel;
}

Error KernelBench::addWorkload(const KernelWorkload &workload) {
  WT_TRY(DeviceKernel untuned, kernelOf(0));
  WT_TRY(WorkloadBench bench, WorkloadBench::create(device, workload));
  WT_CHECK(
      withContext("the untuned kernel failed", bench.recordOutputs(untuned)));
  workloads.push_back(std::move(bench));
  return Error::success();
}

Expected<Calibration> KernelBench::calibrate(size_t workload) {
  WT_TRY(DeviceKernel untuned, kernelOf(0));
  return workloads[workload].calibrate(untuned);
}

Error KernelBench::check(size_t candidate, size_t workload) {
  WT_TRY(DeviceKernel kernel, kernelOf(candidate));
  return workloads[workload].check(kernel);
}

Expected<double> KernelBench::time(size_t candidate, size_t workload) {
  WT_TRY(DeviceKernel kernel, kernelOf(candidate));
  WT_TRY(double microseconds, workloads[workload].run(kernel));
  if (!std::isfinite(microseconds) || microseconds <= 0)
    return makeError("the device's timer gave {0} us for a launch",
                     microseconds);
  return microseconds;
}
