// RUN: wavetune-opt %s --wavetune-gemm-pipeline=target=host -o %t.mlir 2>&1 | FileCheck %s --check-prefix=SAID
// SAID: -k 2 -accumulate true -lda 4 -ldc 3
// SAID: 1 of 1 matmuls taken
// RUN: cat %t.mlir | %run_on_host | FileCheck %s
// CHECK: [9, 11, 13]
// CHECK-NEXT: [9, 15, 21]

func.func private @printMemrefF32(memref<*xf32>)
memref.global "private" @a : memref<2x4xf32> = dense<[[7., 7., 2., 2.], [7., 7., 6., 6.]]>
memref.global "private" @b : memref<2x2xf32> = dense<[[1., 0.], [0., 2.]]>
memref.global "private" @c : memref<2x3xf32> = dense<9.0>

!A = memref<?x2xf32, strided<[4, 1], offset: 2>>
!C = memref<?x2xf32, strided<[3, 1], offset: 1>>
func.func @f(%rows: index) {
  %a = memref.get_global @a : memref<2x4xf32>
  %b = memref.get_global @b : memref<2x2xf32>
  %c = memref.get_global @c : memref<2x3xf32>
  %x = memref.subview %a[0, 2] [%rows, 2] [1, 1] : memref<2x4xf32> to !A
  %y = memref.subview %c[0, 1] [%rows, 2] [1, 1] : memref<2x3xf32> to !C
  linalg.matmul ins(%x, %b : !A, memref<2x2xf32>) outs(%y : !C)
  %any = memref.cast %c : memref<2x3xf32> to memref<*xf32>
  call @printMemrefF32(%any) : (memref<*xf32>) -> ()
  return
}

func.func @main() {
  %rows = arith.constant 2 : index
  call @f(%rows) : (index) -> ()
  return
}
