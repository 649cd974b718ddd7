// RUN: %fresh && %pipeline %s | %lower | %on_standin %jit | FileCheck %s
// RUN: FileCheck %s --check-prefix=CALLS --implicit-check-not=hipMemcpy < %t/calls

// CHECK: {{^}}33{{$}}

// Only C goes there and back.
// CALLS: hipMemcpyAsync {{.*}} host-to-device bytes=4096
// CALLS: hipModuleLaunchKernel
// CALLS: hipMemcpyAsync {{.*}} device-to-host bytes=4096
// CALLS: exit device=0 allocations=0

func.func private @printF32(f32)

func.func @square(%a: memref<32x32xf32, 1>, %c: memref<32x32xf32>) {
  linalg.matmul ins(%a, %a : memref<32x32xf32, 1>, memref<32x32xf32, 1>) outs(%c : memref<32x32xf32>)
  return
}

func.func @main() {
  %one = arith.constant 1.0 : f32
  %last = arith.constant 31 : index
  %c = memref.alloca() : memref<32x32xf32>
  linalg.fill ins(%one : f32) outs(%c : memref<32x32xf32>)
  %t0 = gpu.wait async
  %a, %t1 = gpu.alloc async [%t0] () : memref<32x32xf32>
  %t2 = gpu.memset async [%t1] %a, %one : memref<32x32xf32>, f32
  gpu.wait [%t2]
  %global = memref.memory_space_cast %a : memref<32x32xf32> to memref<32x32xf32, 1>
  call @square(%global, %c) : (memref<32x32xf32, 1>, memref<32x32xf32>) -> ()
  %t3 = gpu.wait async
  %t4 = gpu.dealloc async [%t3] %a : memref<32x32xf32>
  gpu.wait [%t4]
  %corner = memref.load %c[%last, %last] : memref<32x32xf32>
  call @printF32(%corner) : (f32) -> ()
  return
}
