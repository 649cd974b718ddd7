// RUN: wavetune-opt %s --wavetune-lower-gemm=target=host -o %t
// RUN: not grep linalg.generic %t
// RUN: cat %t | %run_on_host | FileCheck %s

// C is indexed [n, m], and A is rows 1 and 2 of a larger buffer.
// CHECK{LITERAL}: [[22,   48],
// CHECK-NEXT{LITERAL}: [25,   55],
// CHECK-NEXT{LITERAL}: [28,   62]]
memref.global @a : memref<3x2xf32> = dense<[[9., 9.], [1., 2.], [3., 4.]]>
memref.global @b : memref<2x3xf32> = dense<[[5., 6., 7.], [8., 9., 10.]]>
memref.global @c : memref<3x2xf32> = dense<1.>

func.func @main() {
  %whole = memref.get_global @a : memref<3x2xf32>
  %a = memref.subview %whole[1, 0] [2, 2] [1, 1] : memref<3x2xf32> to memref<2x2xf32, strided<[2, 1], offset: 2>>
  %b = memref.get_global @b : memref<2x3xf32>
  %c = memref.get_global @c : memref<3x2xf32>
  linalg.generic {indexing_maps = [affine_map<(k, m, n) -> (m, k)>, affine_map<(k, m, n) -> (k, n)>, affine_map<(k, m, n) -> (n, m)>],
                  iterator_types = ["reduction", "parallel", "parallel"]}
      ins(%a, %b : memref<2x2xf32, strided<[2, 1], offset: 2>>, memref<2x3xf32>) outs(%c : memref<3x2xf32>) {
  ^bb0(%x: f32, %y: f32, %sum: f32):
    %product = arith.mulf %y, %x : f32
    %next = arith.addf %product, %sum : f32
    linalg.yield %next : f32
  }
  %u = memref.cast %c : memref<3x2xf32> to memref<*xf32>
  call @printMemrefF32(%u) : (memref<*xf32>) -> ()
  return
}
func.func private @printMemrefF32(memref<*xf32>)
