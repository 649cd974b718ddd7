// RUN: wavetune-opt %s --wavetune-attach-gemm-params="num-cu=38" 2>&1 | FileCheck %s
// CHECK: warning: {{.*}}gfx942:sramecc+:xnack- (38 CUs)

gpu.module @other [#rocdl.target<chip = "gfx942", features = "-xnack,+sramecc,+wavefrontsize64">] {}

func.func @f(%a: memref<8x8xf32>, %c: memref<8x8xf32>) {
  linalg.matmul ins(%a, %a : memref<8x8xf32>, memref<8x8xf32>) outs(%c : memref<8x8xf32>)
  return
}
