// RUN: wavetune-opt %s --wavetune-lower-gemm=target=gfx942 --verify-diagnostics | FileCheck %s
// CHECK-NOT: gpu.launch_func

func.func @dynamic(%a: memref<?x8x8xf32>, %c: memref<?x8x8xf32>) {
  // expected-remark @+1 {{leaves this linalg.batch_matmul as it is: its sizes are dynamic}}
  linalg.batch_matmul ins(%a, %a : memref<?x8x8xf32>, memref<?x8x8xf32>) outs(%c : memref<?x8x8xf32>)
  return
}

func.func @strided(%a: memref<8x8xf32, strided<[16, 2]>>, %b: memref<8x8xf32>, %c: memref<8x8xf32>) {
  // expected-remark @+1 {{is not row-major with static strides}}
  linalg.matmul ins(%a, %b : memref<8x8xf32, strided<[16, 2]>>, memref<8x8xf32>) outs(%c : memref<8x8xf32>)
  return
}

func.func @misaligned(%a: memref<8x8xf32, strided<[8, 1], offset: 1>>, %b: memref<8x8xf32>, %c: memref<8x8xf32>) {
  // expected-remark @+1 {{may not be aligned to 16 bytes}}
  linalg.matmul ins(%a, %b : memref<8x8xf32, strided<[8, 1], offset: 1>>, memref<8x8xf32>) outs(%c : memref<8x8xf32>)
  return
}

func.func @unsigned(%a: memref<8x8xi8>, %c: memref<8x8xi32>) {
  // expected-remark @+1 {{not a plain signed multiply and add}}
  linalg.matmul {cast = #linalg.type_fn<cast_unsigned>} ins(%a, %a : memref<8x8xi8>, memref<8x8xi8>) outs(%c : memref<8x8xi32>)
  return
}

func.func @other_fp8(%a: memref<8x8xf8E4M3FN>, %c: memref<8x8xf32>) {
  // expected-remark @+1 {{its 8-bit floats are OCP, but gfx942 reads FNUZ}}
  linalg.matmul ins(%a, %a : memref<8x8xf8E4M3FN>, memref<8x8xf8E4M3FN>) outs(%c : memref<8x8xf32>)
  return
}

func.func @vector(%a: memref<8x8xf32>, %x: memref<8xf32>, %y: memref<8xf32>) {
  // expected-remark @+1 {{does not have one M, one N and one K}}
  linalg.matvec ins(%a, %x : memref<8x8xf32>, memref<8xf32>) outs(%y : memref<8xf32>)
  return
}

func.func @empty(%a: memref<0x8xf32>, %b: memref<8x8xf32>, %c: memref<0x8xf32>) {
  // expected-remark @+1 {{the size m must be from 1}}
  linalg.matmul ins(%a, %b : memref<0x8xf32>, memref<8x8xf32>) outs(%c : memref<0x8xf32>)
  return
}
