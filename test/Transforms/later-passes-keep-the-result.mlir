// DEFINE: %{lower} = wavetune-lower-gemm{target=host}
// DEFINE: %{bufferize} = one-shot-bufferize{bufferize-function-boundaries}
// DEFINE: %{free} = buffer-deallocation-pipeline,func.func(optimize-allocation-liveness),convert-bufferization-to-memref
// DEFINE: %{passes} = %{bufferize}
// DEFINE: %{check} = %stock_opt %s --pass-pipeline='builtin.module(%{passes})' \
// DEFINE:   | %run_on_host | FileCheck %s

// The first run has no wavetune in it, and so vouches for the numbers.
// RUN: %{check}
// REDEFINE: %{passes} = %{lower},cse
// RUN: %{check}
// REDEFINE: %{passes} = %{lower},inline,canonicalize,loop-invariant-code-motion
// RUN: %{check}
// REDEFINE: %{passes} = %{lower},%{bufferize},func.func(buffer-hoisting,buffer-loop-hoisting),%{free}
// RUN: %{check}
// REDEFINE: %{passes} = %{bufferize},%{lower},%{free}
// RUN: %{check}

// CHECK{LITERAL}: [[176,   256],
// CHECK-NEXT{LITERAL}: [384,   560]]
// CHECK{LITERAL}: [[1592,   2320],
// CHECK-NEXT{LITERAL}: [3480,   5072]]
// CHECK{LITERAL}: [[51,   74],
// CHECK-NEXT{LITERAL}: [111,   162]]
!t = tensor<2x2xf32>

func.func @main() {
  %a = arith.constant dense<[[1., 2.], [3., 4.]]> : !t
  %zero = arith.constant dense<0.> : !t
  %empty = tensor.empty() : !t

  // An operand is updated between two products that read its old value.
  %x = linalg.add ins(%a, %a : !t, !t) outs(%empty : !t) -> !t
  %d = linalg.matmul ins(%x, %a : !t, !t) outs(%zero : !t) -> !t
  %y = linalg.add ins(%x, %d : !t, !t) outs(%x : !t) -> !t
  %e = linalg.matmul ins(%x, %y : !t, !t) outs(%zero : !t) -> !t
  call @print(%e) : (!t) -> ()

  // So is a product.
  %z = linalg.add ins(%d, %d : !t, !t) outs(%d : !t) -> !t
  %f = linalg.matmul ins(%d, %z : !t, !t) outs(%zero : !t) -> !t
  call @print(%f) : (!t) -> ()

  // So is an operand from outside a loop.
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %w = linalg.max ins(%a, %a : !t, !t) outs(%empty : !t) -> !t
  %g = scf.for %i = %c0 to %c2 step %c1 iter_args(%sum = %zero) -> !t {
    %v = linalg.add ins(%w, %sum : !t, !t) outs(%w : !t) -> !t
    %next = linalg.matmul ins(%w, %v : !t, !t) outs(%sum : !t) -> !t
    %kept = bufferization.materialize_in_destination %next in %sum : (!t, !t) -> !t
    scf.yield %kept : !t
  }
  call @print(%g) : (!t) -> ()
  return
}

func.func @print(%t: !t {bufferization.access = "read"}) {
  %u = tensor.cast %t : !t to tensor<*xf32>
  call @printMemrefF32(%u) : (tensor<*xf32>) -> ()
  return
}
func.func private @printMemrefF32(tensor<*xf32> {bufferization.access = "read"})
