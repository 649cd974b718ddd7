// Prints the median time of an exported call, sampled as `bench` samples it.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "wavetune.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { Samples = 41 };

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * 1e6 + time.tv_nsec / 1e3;
}

static float *randomMatrix(size_t count) {
  float *values = aligned_alloc(4096, (count * sizeof(float) | 4095) + 1);
  for (size_t i = 0; i < count; ++i)
    values[i] = drand48() - 0.5;
  return values;
}

static int compare(const void *a, const void *b) {
  double left = *(const double *)a, right = *(const double *)b;
  return (left > right) - (left < right);
}

int main(int argc, char **argv) {
  if (argc != 4)
    return 2;
  wavetune_problem p = {1, atoi(argv[1]), atoi(argv[2]), atoi(argv[3])};
  float *a = randomMatrix(p.m * p.k), *b = randomMatrix(p.k * p.n);
  float *c = randomMatrix(p.m * p.n);
  void *workspace = malloc(wavetune_gemm_workspace_size());

  // The first 5 samples warm up. Each lasts a millisecond or more.
  double samples[5 + Samples];
  for (int i = 0; i < 5 + Samples; ++i) {
    double start = now();
    int runs = 0;
    for (; now() - start < 1e3; ++runs)
      if (wavetune_gemm(NULL, &p, a, b, c, workspace, NULL) != WAVETUNE_OK) {
        fprintf(stderr, "%s\n", wavetune_last_error());
        return 1;
      }
    samples[i] = (now() - start) / runs;
  }
  qsort(samples + 5, Samples, sizeof(double), compare);
  printf("%f\n", samples[5 + Samples / 2]);
  return 0;
}
