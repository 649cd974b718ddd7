// Two layers on small integers, so that every order of summing gives one answer.
#all = affine_map<(i, j) -> (i, j)>
#column = affine_map<(i, j) -> (j)>

func.func @mlp(%x: tensor<16x32xf32>, %w1: tensor<32x256xf32>, %b1: tensor<256xf32>,
               %w2: tensor<256x8xf32>) -> tensor<16x8xf32> {
  %zero = arith.constant 0.0 : f32
  %e1 = tensor.empty() : tensor<16x256xf32>
  %z1 = linalg.fill ins(%zero : f32) outs(%e1 : tensor<16x256xf32>) -> tensor<16x256xf32>
  %p1 = linalg.matmul {wavetune.params = {split_k = 1}}
      ins(%x, %w1 : tensor<16x32xf32>, tensor<32x256xf32>)
      outs(%z1 : tensor<16x256xf32>) -> tensor<16x256xf32>
  %h = linalg.generic {indexing_maps = [#all, #column, #all], iterator_types = ["parallel", "parallel"]}
      ins(%p1, %b1 : tensor<16x256xf32>, tensor<256xf32>) outs(%e1 : tensor<16x256xf32>) {
  ^bb0(%p: f32, %b: f32, %out: f32):
    %sum = arith.addf %p, %b : f32
    %relu = arith.maximumf %sum, %zero : f32
    linalg.yield %relu : f32
  } -> tensor<16x256xf32>
  %e2 = tensor.empty() : tensor<16x8xf32>
  %z2 = linalg.fill ins(%zero : f32) outs(%e2 : tensor<16x8xf32>) -> tensor<16x8xf32>
  %y = linalg.matmul {wavetune.params = {split_k = 2}}
      ins(%h, %w2 : tensor<16x256xf32>, tensor<256x8xf32>)
      outs(%z2 : tensor<16x8xf32>) -> tensor<16x8xf32>
  return %y : tensor<16x8xf32>
}

func.func @numbers(%rows: index, %columns: index) -> tensor<?x?xf32> {
  %empty = tensor.empty(%rows, %columns) : tensor<?x?xf32>
  %filled = linalg.generic {indexing_maps = [#all], iterator_types = ["parallel", "parallel"]}
      outs(%empty : tensor<?x?xf32>) {
  ^bb0(%out: f32):
    %i = linalg.index 0 : index
    %j = linalg.index 1 : index
    %index = affine.apply affine_map<(i, j) -> ((i * 37 + j * 11) mod 101 mod 7 - 3)>(%i, %j)
    %integer = arith.index_cast %index : index to i32
    %value = arith.sitofp %integer : i32 to f32
    linalg.yield %value : f32
  } -> tensor<?x?xf32>
  return %filled : tensor<?x?xf32>
}

func.func private @printF32(f32)
func.func private @printNewline()

func.func @main() {
  %c256 = arith.constant 256 : index
  %n = call @numbers(%c256, %c256) : (index, index) -> tensor<?x?xf32>
  %x = tensor.extract_slice %n[1, 2] [16, 32] [1, 1] : tensor<?x?xf32> to tensor<16x32xf32>
  %w1 = tensor.extract_slice %n[40, 0] [32, 256] [1, 1] : tensor<?x?xf32> to tensor<32x256xf32>
  %b1 = tensor.extract_slice %n[90, 0] [1, 256] [1, 1] : tensor<?x?xf32> to tensor<256xf32>
  %w2 = tensor.extract_slice %n[0, 50] [256, 8] [1, 1] : tensor<?x?xf32> to tensor<256x8xf32>
  %y = call @mlp(%x, %w1, %b1, %w2)
      : (tensor<16x32xf32>, tensor<32x256xf32>, tensor<256xf32>, tensor<256x8xf32>) -> tensor<16x8xf32>
  affine.for %i = 0 to 16 {
    affine.for %j = 0 to 8 {
      %value = tensor.extract %y[%i, %j] : tensor<16x8xf32>
      func.call @printF32(%value) : (f32) -> ()
      func.call @printNewline() : () -> ()
    }
  }
  return
}
