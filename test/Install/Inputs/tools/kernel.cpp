// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "wavetune_kernels.h"

extern "C" __attribute__((global)) void WAVETUNE_KERNEL(scale) scale(float *x) {
  *x *= 2;
}
