// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#ifndef WAVETUNE_KERNEL
#define WAVETUNE_KERNEL(name)
#endif
#ifndef OWN
#define OWN
#endif
#define KERNEL extern "C" __attribute__((global))
#define BOUNDED __attribute__((amdgpu_flat_work_group_size(1, 256)))

KERNEL BOUNDED OWN void WAVETUNE_KERNEL(step) step(float *x) { *x += 1; }
KERNEL BOUNDED void WAVETUNE_KERNEL(solve_c80) solve_c80(float *x) { *x *= 3; }
KERNEL void WAVETUNE_KERNEL(wide) wide(float *x) { *x -= 2; }
