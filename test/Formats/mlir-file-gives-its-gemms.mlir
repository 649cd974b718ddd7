// DEFINE: %{list} = wavetune db lookup --db /dev/null --target gfx942 -c
// RUN: %{list} %s 2> %t.log | FileCheck %s --check-prefix=STATIC --implicit-check-not=' -m '
// RUN: FileCheck %s --check-prefix=LEFT < %t.log
// RUN: %{list} %s --dim 7 --dim m=1,128 | FileCheck %s --check-prefix=DIM
// RUN: mlir-opt %s --allow-unregistered-dialect --emit-bytecode -o %t.bc
// RUN: %{list} %t.bc | FileCheck %s --check-prefix=STATIC
// RUN: %exits 2 %{list} %s --dim x=1 2>&1 | FileCheck %s --check-prefix=BAD
// BAD: --dim: 'x' is not one of g, m, n and k

!a = tensor<8x32xf16>
!b = tensor<32x16xf16>
!c = tensor<8x16xf32>
func.func @f(%a: !a, %b: !b, %c: !c, %x: tensor<?x?xf16>, %y: tensor<?x?xf32>, %z: tensor<32x?xf16>) {
  // STATIC: -m 8 -n 16 -k 32 -accumulate true
  %0 = linalg.matmul ins(%a, %b : !a, !b) outs(%c : !c) -> !c
  %1 = linalg.matmul ins(%a, %b : !a, !b) outs(%0 : !c) -> !c
  // STATIC: -out_datatype f16 {{.*}} -m 8 -n 16 -k 32
  %2 = "rock.gemm"(%a, %b) : (!a, !b) -> tensor<8x16xf16>
  // DIM: -m 1 -n 7 -k 32
  // DIM: -m 128 -n 7 -k 32
  // LEFT: .mlir:[[@LINE+1]]: linalg.matmul: its size n is dynamic; give a value with --dim n=N
  %3 = linalg.matmul ins(%x, %z : tensor<?x?xf16>, tensor<32x?xf16>) outs(%y : tensor<?x?xf32>) -> tensor<?x?xf32> loc("model.py":1:1)
  // LEFT: .mlir:[[@LINE+1]]: stablehlo.dot_general: only linalg ops
  %4 = "stablehlo.dot_general"(%a, %b) : (!a, !b) -> !c
  return
}

// RUN: %{list} %s --dim 7 2>&1 | FileCheck %s --check-prefix=BATCH
func.func @attention(%q: tensor<?x?x8xf32>, %k: tensor<?x8x?xf32>, %s: tensor<?x?x?xf32>) {
  // BATCH: .mlir:[[@LINE+1]]: linalg.batch_matmul: its size g is dynamic; give a value with --dim g=N
  %0 = linalg.batch_matmul ins(%q, %k : tensor<?x?x8xf32>, tensor<?x8x?xf32>) outs(%s : tensor<?x?x?xf32>) -> tensor<?x?x?xf32>
  return
}
