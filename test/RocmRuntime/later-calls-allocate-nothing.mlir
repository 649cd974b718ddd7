// RUN: %fresh
// RUN: %pipeline %s | %bufferize | %lower | %on_standin %jit | FileCheck %s
// CHECK-COUNT-2: 96
// RUN: FileCheck %s --check-prefix=CALLS < %t/calls
// CALLS: host-to-device bytes=4096
// CALLS: device-to-host
// CALLS-NOT: {{hipMalloc|bytes=4096}}
// CALLS: device-to-host
// CALLS: exit device=0 allocations=0

func.func private @printF32(f32)

func.func @layer(%x: tensor<4x32xf32>) {
  %first = arith.constant 0 : index
  %w = arith.constant dense<1.5> : tensor<32x32xf32>
  %zeros = arith.constant dense<0.0> : tensor<4x32xf32>
  %y = linalg.matmul ins(%x, %w : tensor<4x32xf32>, tensor<32x32xf32>)
                     outs(%zeros : tensor<4x32xf32>) -> tensor<4x32xf32>
  %corner = tensor.extract %y[%first, %first] : tensor<4x32xf32>
  call @printF32(%corner) : (f32) -> ()
  return
}

func.func @main() {
  %x = arith.constant dense<2.0> : tensor<4x32xf32>
  call @layer(%x) : (tensor<4x32xf32>) -> ()
  call @layer(%x) : (tensor<4x32xf32>) -> ()
  return
}
