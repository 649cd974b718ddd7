// An exported header gives each processor its own values, and the host none.

// DEFINE: %{export} = wavetune db export --db %S/Inputs/kernels.jsonl
// DEFINE: %{hip} = clang++ -x hip -nogpuinc -nogpulib -Wall -Werror -I. -S -emit-llvm -o - %s
// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: %{export} --format header -o tuned.h 2>&1 | FileCheck %s --check-prefix=GLOB
// GLOB: warning: the header leaves out 'jit_*' on gfx942, {{.*}} --kernel

// RUN: %{export} --format header --kernel jit_7 -o tuned.h 2>&1 | count 0
// RUN: %{hip} --cuda-device-only --offload-arch=gfx942 | FileCheck %s
// CHECK: @_Z4stepPf({{.*}} #[[STEP:[0-9]+]]
// CHECK: @_Z5jit_7v({{.*}} #[[JIT:[0-9]+]]
// CHECK: @_ZN2ns4idleEv({{.*}} #[[IDLE:[0-9]+]]
// CHECK: #[[STEP]] = {{.*}}"amdgpu-flat-work-group-size"="1,256" "amdgpu-waves-per-eu"="3,4"
// CHECK: #[[JIT]] = {{.*}}"amdgpu-waves-per-eu"="5,6"
// CHECK-NOT: waves-per-eu

// RUN: %{hip} --cuda-device-only --offload-arch=gfx90a | grep '"amdgpu-waves-per-eu"="4,5"'
// RUN: %{hip} --cuda-device-only --offload-arch=gfx1100 | not grep waves-per-eu
// RUN: %{hip} --cuda-host-only --offload-arch=gfx942 -fno-hip-new-launch-api | not grep waves-per-eu

// RUN: %{export} --format attributes --target MI300X | FileCheck %s --check-prefix=JSON --implicit-check-not=gfx90a
// JSON:      "amdgpu-flat-work-group-size": "1,256",
// JSON-NEXT: "amdgpu-waves-per-eu": "3,4"
// JSON:      "kernel": "_Z4stepPf"
// JSON:      "kernel": "step"
// JSON:      "attributes": {},
// JSON:      "glob": true,
// JSON-NEXT: "kernel": "jit_*"

// RUN: not %{export} --format header --kernel ns_idle 2>&1 | FileCheck %s --check-prefix=CLASH
// CLASH: error: the kernels 'ns_idle' and 'ns::idle' would share the macro WAVETUNE_KERNEL(ns_idle)
// RUN: not %{export} --format header --kernel 'step(int)' 2>&1 | grep 'would share'

// RUN: wavetune db set --db t.db --target gfx942 --kernel _Z5scaleIfEvPT_ --waves-per-eu 4,8
// RUN: wavetune db export --db t.db --format header 2>&1 | grep 'WAVETUNE_KERNEL(scale_float) belongs on an explicit specialization'

// RUN: wavetune db set --db t.db --target gfx942 --kernel 'a"; #error \' --waves-per-eu 4,8
// RUN: wavetune db export --db t.db --format header | grep '^#define WAVETUNE_KERNEL_a_error , '

#include "tuned.h"

#define KERNEL __attribute__((global)) void
extern "C" int hipConfigureCall(...);

KERNEL WAVETUNE_KERNEL(step) step(float *) {}
KERNEL WAVETUNE_KERNEL(jit_7) jit_7() {}
namespace ns {
KERNEL WAVETUNE_KERNEL(ns_idle) idle() {}
} // namespace ns
