// RUN: %stock_opt %s --pass-pipeline='builtin.module(wavetune-lower-gemm{target=host:threads=4})' -o %t
// RUN: grep -c 'llvm.call @GOMP_parallel' %t | grep -x 2
// RUN: cat %t | %run_on_host -shared-libs=/usr/lib/x86_64-linux-gnu/libgomp.so.1 | FileCheck %s

// The runtime may give fewer threads than the kernel has parts.
// RUN: export OMP_THREAD_LIMIT=3
// RUN: cat %t | %run_on_host -shared-libs=/usr/lib/x86_64-linux-gnu/libgomp.so.1 | FileCheck %s

// Two kernels for one problem have functions of the same names.
// CHECK{LITERAL}: [[126,   230,   334],
// CHECK-NEXT{LITERAL}: [452,   560,   668]]
// CHECK{LITERAL}: [[152,   260,   368],
// CHECK-NEXT{LITERAL}: [504,   620,   736]]
func.func @main() {
  %a = arith.constant dense<[[1., 2., 5.], [3., 4., 5.]]> : tensor<2x3xf32>
  %b = arith.constant dense<[[5., 6., 7.], [8., 9., 10.], [1., 1.2, 1.4]]> : tensor<3x3xf32>
  %c = arith.constant dense<[[100., 200., 300.], [400., 500., 600.]]> : tensor<2x3xf32>
  %d = linalg.matmul {wavetune.params = {rows = 1, block_k = 2, split_m = 2, split_k = 2}}
    ins(%a, %b : tensor<2x3xf32>, tensor<3x3xf32>) outs(%c : tensor<2x3xf32>) -> tensor<2x3xf32>
  %e = linalg.matmul {wavetune.params = {block_k = 1, split_k = 4}}
    ins(%a, %b : tensor<2x3xf32>, tensor<3x3xf32>) outs(%d : tensor<2x3xf32>) -> tensor<2x3xf32>
  call @print(%d) : (tensor<2x3xf32>) -> ()
  call @print(%e) : (tensor<2x3xf32>) -> ()
  return
}

func.func @print(%t: tensor<2x3xf32> {bufferization.access = "read"}) {
  %u = tensor.cast %t : tensor<2x3xf32> to tensor<*xf32>
  call @printMemrefF32(%u) : (tensor<*xf32>) -> ()
  return
}
func.func private @printMemrefF32(tensor<*xf32> {bufferization.access = "read"})
