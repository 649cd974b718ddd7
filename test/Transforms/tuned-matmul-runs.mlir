// RUN: rm -f %t.db
// RUN: wavetune tune --device host --budget 2 --db %t.db \
// RUN:   --config "-t f32 -transA false -transB false -m 2 -n 3 -k 2"
// RUN: %stock_opt %s --pass-pipeline='builtin.module(wavetune-attach-gemm-params{db=%t.db target=host strict})' -o %t.attached
// RUN: FileCheck %s --check-prefix=ATTACHED < %t.attached
// RUN: %stock_opt %t.attached --pass-pipeline='builtin.module(wavetune-lower-gemm{target=host strict})' -o %t.lowered
// RUN: not grep linalg.matmul %t.lowered
// RUN: cat %t.lowered | %run_on_host | FileCheck %s

// ATTACHED: linalg.matmul {wavetune.match = "compatible", wavetune.params = {axis = "n",

// The second product reads the first, and neither changes its initial value.
// CHECK{LITERAL}: [[121,   224,   327],
// CHECK-NEXT{LITERAL}: [447,   554,   661]]
// CHECK{LITERAL}: [[1115,   1532,   1949],
// CHECK-NEXT{LITERAL}: [2551,   3388,   4225]]
// CHECK{LITERAL}: [[100,   200,   300],
func.func @main() {
  %a = arith.constant dense<[[1., 2.], [3., 4.]]> : tensor<2x2xf32>
  %b = arith.constant dense<[[5., 6., 7.], [8., 9., 10.]]> : tensor<2x3xf32>
  %c = arith.constant dense<[[100., 200., 300.], [400., 500., 600.]]> : tensor<2x3xf32>
  %d = linalg.matmul ins(%a, %b : tensor<2x2xf32>, tensor<2x3xf32>) outs(%c : tensor<2x3xf32>) -> tensor<2x3xf32>
  %e = linalg.matmul ins(%a, %d : tensor<2x2xf32>, tensor<2x3xf32>) outs(%c : tensor<2x3xf32>) -> tensor<2x3xf32>
  call @print(%d) : (tensor<2x3xf32>) -> ()
  call @print(%e) : (tensor<2x3xf32>) -> ()
  call @print(%c) : (tensor<2x3xf32>) -> ()
  return
}

func.func @print(%t: tensor<2x3xf32> {bufferization.access = "read"}) {
  %u = tensor.cast %t : tensor<2x3xf32> to tensor<*xf32>
  call @printMemrefF32(%u) : (tensor<*xf32>) -> ()
  return
}
func.func private @printMemrefF32(tensor<*xf32> {bufferization.access = "read"})
