// The problems of gemms.txt, with data whose sums are exact.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_TEST_EXPORT_INPUTS_GEMMS_H
#define WAVETUNE_TEST_EXPORT_INPUTS_GEMMS_H

#include "wavetune.h"

#include <stdio.h>
#include <stdlib.h>

#define PLAIN wavetune_gemm_f32_f32_nn_g1_m40_n24_k256
#define FUSED wavetune_gemm_f32_f32_nt_g2_m17_n36_k128_acc_bias_relu

#define EXPECT(condition)                                                      \
  do {                                                                         \
    if (!(condition)) {                                                        \
      fprintf(stderr, "line %d: %s\n", __LINE__, wavetune_last_error());       \
      exit(1);                                                                 \
    }                                                                          \
  } while (0)

static const wavetune_problem plain = {1, 40, 24, 256, 0, 0, 0, 0, 0, 0, 0, 0};
static const wavetune_problem fused = {2, 17, 36, 128, 0, 0,
                                       0, 0,  1,  1,   1, WAVETUNE_RELU};

/// Every matrix fits in this many elements.
enum { Count = 16384 };

static inline float element(int seed, int64_t i) {
  return (float)((i * i + seed * i + seed) % 11 - 5);
}

/// A, B, C and the bias have the seeds 1 to 4.
static inline void fill(float *values, int seed) {
  for (int i = 0; i < Count; ++i)
    values[i] = element(seed, i);
}

static inline int isRight(const wavetune_problem *p, const float *c) {
  for (int64_t i = 0; i < p->batch * p->m * p->n; ++i) {
    int64_t row = i / p->n, column = i % p->n, batch = row / p->m;
    float sum = (p->accumulate ? element(3, i) : 0) +
                (p->bias ? element(4, column) : 0);
    for (int64_t k = 0; k < p->k; ++k)
      sum += element(1, row * p->k + k) *
             element(2, batch * p->k * p->n + (p->trans_b ? column * p->k + k
                                                          : k * p->n + column));
    if (c[i] != (p->activation && sum < 0 ? 0 : sum))
      return 0;
  }
  return 1;
}

#endif // WAVETUNE_TEST_EXPORT_INPUTS_GEMMS_H
