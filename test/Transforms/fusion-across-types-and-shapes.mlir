// RUN: wavetune-opt %s --wavetune-gemm-pipeline=target=gfx942 | FileCheck %s --implicit-check-not=linalg.fill

// Bufferization does not hide the layers.
// RUN: wavetune-opt %S/../../examples/mlp.mlir \
// RUN:   --pass-pipeline='builtin.module(one-shot-bufferize{bufferize-function-boundaries function-boundary-type-conversion=identity-layout-map},buffer-deallocation-pipeline,wavetune-gemm-pipeline{target=host})' \
// RUN:   | FileCheck %s --check-prefix=BUFFERS
// BUFFERS-NOT: linalg
// BUFFERS: llvm.call @gemm_f32_f32_nn_g1_m64_n512_k256_bias_relu(
// BUFFERS-NOT: linalg
// BUFFERS: llvm.call @gemm_f32_f32_nn_g1_m64_n128_k512_bias(

#each = affine_map<(b, i, j) -> (b, i, j)>
#first = affine_map<(b, i, j) -> (0, i, j)>
#column = affine_map<(b, i, j) -> (j)>
!rows = tensor<8x16xf16>
!batch = tensor<1x8x16xf16>

// CHECK-LABEL: func @reshaped_and_widened
// CHECK: gpu.launch_func {{.*}}::@gemm_f16_f16_nn_g1_m8_n16_k16_bias_relu
// CHECK-NOT: linalg
func.func @reshaped_and_widened(%x: !rows, %w: tensor<16x16xf16>, %b: tensor<16xf16>, %out: !batch) -> !batch {
  %zeros = arith.constant dense<0.> : !rows
  %p = linalg.matmul ins(%x, %w : !rows, tensor<16x16xf16>) outs(%zeros : !rows) -> !rows
  %q = tensor.expand_shape %p [[0, 1], [2]] output_shape [1, 8, 16] : !rows into !batch
  %r = linalg.generic {indexing_maps = [#first, #column, #each], iterator_types = ["parallel", "parallel", "parallel"]}
      ins(%q, %b : !batch, tensor<16xf16>) outs(%out : !batch) {
  ^bb0(%in: f16, %bias: f16, %old: f16):
    %zero = arith.constant 0. : f32
    %0 = arith.extf %in : f16 to f32
    %1 = arith.extf %bias : f16 to f32
    %2 = arith.addf %0, %1 : f32
    %3 = arith.maximumf %2, %zero : f32
    %4 = arith.truncf %3 : f32 to f16
    linalg.yield %4 : f16
  } -> !batch
  return %r : !batch
}

// CHECK-LABEL: func @integers_have_no_epilogue
// CHECK: gpu.launch_func {{.*}}::@gemm_i8_i32_nn_g1_m16_n16_k16 {{.*}}
// CHECK: linalg.add
!i32s = tensor<16x16xi32>
func.func @integers_have_no_epilogue(%x: tensor<16x16xi8>, %b: tensor<16xi32>, %out: !i32s) -> !i32s {
  %zero = arith.constant 0 : i32
  %zeros = linalg.fill ins(%zero : i32) outs(%out : !i32s) -> !i32s
  %p = linalg.matmul ins(%x, %x : tensor<16x16xi8>, tensor<16x16xi8>) outs(%zeros : !i32s) -> !i32s
  %wide = linalg.broadcast ins(%b : tensor<16xi32>) outs(%out : !i32s) dimensions = [0]
  %r = linalg.add ins(%p, %wide : !i32s, !i32s) outs(%out : !i32s) -> !i32s
  return %r : !i32s
}

// CHECK-LABEL: func @sum_of_two_rows
// CHECK: gpu.launch_func {{.*}}::@gemm_f32_f32_nn_g1_m1_n16_k16_acc {{.*}}
// CHECK: gpu.launch_func {{.*}}::@gemm_f32_f32_nn_g1_m1_n16_k16_acc_bias {{.*}}
// CHECK-NOT: linalg
!row = tensor<1x16xf32>
func.func @sum_of_two_rows(%x: !row, %y: !row, %w: tensor<16x16xf32>) -> !row {
  %p = linalg.matmul ins(%x, %w : !row, tensor<16x16xf32>) outs(%x : !row) -> !row
  %q = linalg.matmul ins(%y, %w : !row, tensor<16x16xf32>) outs(%y : !row) -> !row
  %r = linalg.add ins(%p, %q : !row, !row) outs(%x : !row) -> !row
  return %r : !row
}
