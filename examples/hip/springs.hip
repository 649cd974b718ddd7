// Steps many chains of springs, one in the registers of each thread, and prints
// the time of a launch.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "wavetune_kernels.h"

#include <hip/hip_runtime.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <vector>

constexpr int links = 64, blockSize = 256, blocks = 1024;
constexpr int chains = blocks * blockSize;

__global__ void WAVETUNE_KERNEL(relax) relax(float *positions, int steps) {
  float *chain = positions + blockIdx.x * blockSize + threadIdx.x;
  float x[links], v[links] = {};
#pragma unroll
  for (int i = 0; i < links; ++i)
    x[i] = chain[i * chains];
  for (int step = 0; step < steps; ++step) {
#pragma unroll
    for (int i = 1; i < links - 1; ++i)
      v[i] = 0.99f * v[i] + 0.1f * (x[i - 1] - 2 * x[i] + x[i + 1]);
#pragma unroll
    for (int i = 1; i < links - 1; ++i)
      x[i] += v[i];
  }
#pragma unroll
  for (int i = 0; i < links; ++i)
    chain[i * chains] = x[i];
}

static void check(hipError_t status) {
  if (status == hipSuccess)
    return;
  std::fprintf(stderr, "HIP failed: %s\n", hipGetErrorString(status));
  std::exit(1);
}

static void launch(float *positions, int steps) {
  void *arguments[] = {&positions, &steps};
  check(hipLaunchKernel(reinterpret_cast<void *>(relax), blocks, blockSize,
                        arguments, 0, nullptr));
  check(hipDeviceSynchronize());
}

int main(int argc, char **argv) {
  int steps = argc > 1 ? std::atoi(argv[1]) : 1000;
  std::vector<float> start(chains * links);
  for (size_t i = 0; i < start.size(); ++i)
    start[i] = float(i % 97);
  size_t bytes = start.size() * sizeof(float);
  float *positions = nullptr;
  check(hipMalloc(&positions, bytes));
  check(hipMemcpy(positions, start.data(), bytes, hipMemcpyHostToDevice));

  launch(positions, 1);
  auto before = std::chrono::steady_clock::now();
  launch(positions, steps);
  std::chrono::duration<double, std::milli> time =
      std::chrono::steady_clock::now() - before;
  std::printf("time: %.3f ms\n", time.count());
  check(hipFree(positions));
}
