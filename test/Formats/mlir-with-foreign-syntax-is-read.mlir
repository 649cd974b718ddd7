// RUN: wavetune db lookup --db /dev/null --target gfx942 -c %s --dim 5 2> %t.log \
// RUN:   | FileCheck %s --implicit-check-not=' -m '
// RUN: FileCheck %s --check-prefix=LEFT < %t.log

#a = affine_map<(m, n, k) -> (m, k)>
#b = affine_map<(m, n, k) -> (n, k)>
#c = affine_map<(m, n, k) -> (m, n)>
#config = #iree_codegen.lowering_config<tile_sizes = [[8, 8]]>
util.func public @main(%view: !hal.buffer_view) {
  %a = hal.tensor.import %view "a" : !hal.buffer_view -> tensor<?x32xf32>{%m}
  // CHECK: -transB false -g 1 -m 5 -n 16 -k 32
  %0 = linalg.matmul {lowering_config = #config}
         ins(%a, %b#1 : tensor<?x32xf32>, tensor<32x16xf32>) // (an open bracket
         outs(%c : tensor<?x16xf32>) -> tensor<?x16xf32>
  // CHECK: -transB true -g 1 -m 8 -n 8 -k 4
  %1 = linalg.generic {indexing_maps = [#a, #b, #c], iterator_types = ["parallel", "parallel", "reduction"]}
      ins(%x, %x : tensor<8x4xf32>, tensor<8x4xf32>) outs(%y : tensor<8x8xf32>) {
  ^bb0(%in: f32, %in_0: f32, %out: f32):
    %2 = arith.mulf %in, %in_0 : f32
    %3 = arith.addf %out, %2 : f32
    linalg.yield %3 : f32
  } -> tensor<8x8xf32>
  // LEFT: .mlir:[[@LINE+1]]: torch.aten.mm: only linalg ops
  %4 = torch.aten.mm %p, %q : !torch.tensor, !torch.tensor -> !torch.tensor
  util.return
}
