// DEFINE: %{lower} = %stock_opt --pass-pipeline='builtin.module(wavetune-gemm-pipeline{target=gfx942})'
// RUN: %{lower} %S/../../examples/mlp.mlir | FileCheck %s --check-prefix=MLP --implicit-check-not=gpu.memcpy
// RUN: %{lower} %s -o %t
// RUN: FileCheck %s < %t --implicit-check-not=gpu.memcpy
// RUN: mlir-opt %t --gpu-async-region --convert-scf-to-cf --gpu-to-llvm | FileCheck %s --check-prefix=LLVM

// Five operands go to the device and y comes back; the hidden layer stays.
// MLP-LABEL: func.func @mlp
// MLP-NOT: linalg
// MLP-COUNT-3: gpu.memcpy async
// MLP: gpu.launch_func async {{.*}}_bias_relu
// MLP-COUNT-2: gpu.memcpy async
// MLP: gpu.launch_func async {{.*}}_bias
// MLP: gpu.memcpy async
// MLP-LABEL: func.func private @numbers
// MLP: linalg.generic
// MLP-COUNT-2: gpu.binary

// CHECK: gpu.alloc host_shared ()
// CHECK: %[[START:.*]] = gpu.wait async
// CHECK: %[[WORKSPACE:.*]], %[[MADE:.*]] = gpu.alloc async [%[[START]]]
// CHECK: %[[PARTS:.*]] = gpu.launch_func async [%[[MADE]]] {{.*}}_partial
// CHECK: %[[SUM:.*]] = gpu.launch_func async [%[[PARTS]]] {{.*}}_reduce
// CHECK: %[[FREED:.*]] = gpu.dealloc async [%[[SUM]]] %[[WORKSPACE]]
// CHECK: gpu.wait [%[[FREED]]]

// LLVM: llvm.call @mgpuStreamCreate
// LLVM: llvm.call @mgpuMemAlloc
// LLVM: llvm.call @mgpuMemFree
// LLVM: llvm.call @mgpuStreamSynchronize
func.func @device_memory_is_not_copied(%a: memref<64x512xf16, 1>, %b: memref<512x64xf16, 1>) -> memref<64x64xf16> {
  %c = gpu.alloc host_shared () : memref<64x64xf16>
  linalg.matmul {wavetune.params = {split_k = 4}} ins(%a, %b : memref<64x512xf16, 1>, memref<512x64xf16, 1>) outs(%c : memref<64x64xf16>)
  return %c : memref<64x64xf16>
}
