// RUN: rm -f %t.db
// RUN: wavetune tune --device host --budget 1 --db %t.db --config "-t f32 -transA 0 -transB 0 -m 8 -n 8 -k 8"
// RUN: wavetune-opt %s --wavetune-attach-gemm-params="target=host db=%t.db" 2>&1 | FileCheck %s
// CHECK: warning: this op's own wavetune.params shadow the stored wt1:
// CHECK: linalg.matmul {wavetune.params = {unroll = 3 : i64}}

// RUN: wavetune-opt %s --wavetune-attach-gemm-params="target=host db=%t.db override" 2>&1 | FileCheck %s --check-prefix=OVERRIDE
// OVERRIDE-NOT: warning
// OVERRIDE: wavetune.match = "compatible"

// RUN: not wavetune-opt %s --wavetune-lower-gemm=target=gfx942 2>&1 | FileCheck %s --check-prefix=FOREIGN
// FOREIGN: error: wavetune.params for gfx942: unknown parameter 'unroll'

func.func @f(%a: memref<8x8xf32>, %c: memref<8x8xf32>) {
  linalg.matmul {wavetune.params = {unroll = 3}} ins(%a, %a : memref<8x8xf32>, memref<8x8xf32>) outs(%c : memref<8x8xf32>)
  return
}
