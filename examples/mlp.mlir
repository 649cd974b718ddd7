// Two dense layers, y = relu(x W1 + b1) W2 + b2, and a program that prints y.
!x = tensor<64x256xf32>
!w1 = tensor<256x512xf32>
!b1 = tensor<512xf32>
!h = tensor<64x512xf32>
!w2 = tensor<512x128xf32>
!b2 = tensor<128xf32>
!y = tensor<64x128xf32>
#each = affine_map<(i, j) -> (i, j)>
#column = affine_map<(i, j) -> (j)>

func.func @mlp(%x: !x, %w1: !w1, %b1: !b1, %w2: !w2, %b2: !b2) -> !y {
  %zero = arith.constant 0.0 : f32
  %h0 = tensor.empty() : !h
  %h1 = linalg.fill ins(%zero : f32) outs(%h0 : !h) -> !h
  %h2 = linalg.matmul ins(%x, %w1 : !x, !w1) outs(%h1 : !h) -> !h
  %h = linalg.generic {indexing_maps = [#each, #column, #each], iterator_types = ["parallel", "parallel"]}
      ins(%h2, %b1 : !h, !b1) outs(%h0 : !h) {
  ^bb0(%product: f32, %bias: f32, %out: f32):
    %sum = arith.addf %product, %bias : f32
    %relu = arith.maximumf %sum, %zero : f32
    linalg.yield %relu : f32
  } -> !h

  %y0 = tensor.empty() : !y
  %y1 = linalg.broadcast ins(%b2 : !b2) outs(%y0 : !y) dimensions = [0]
  %y = linalg.matmul ins(%h, %w2 : !h, !w2) outs(%y1 : !y) -> !y
  return %y : !y
}

// Whole numbers from -3 to 3, so that y is exact in any order of summation.
func.func private @numbers(%count: index, %step: index) -> tensor<?xf32> {
  %empty = tensor.empty(%count) : tensor<?xf32>
  %numbers = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      outs(%empty : tensor<?xf32>) {
  ^bb0(%out: f32):
    %i = linalg.index 0 : index
    %scaled = arith.muli %i, %step : index
    %digit = affine.apply affine_map<(i) -> (i mod 1009 mod 7 - 3)>(%scaled)
    %whole = arith.index_cast %digit : index to i32
    %number = arith.sitofp %whole : i32 to f32
    linalg.yield %number : f32
  } -> tensor<?xf32>
  return %numbers : tensor<?xf32>
}

func.func @main() {
  %count = arith.constant 131072 : index
  %step = arith.constant 37 : index
  %all = call @numbers(%count, %step) : (index, index) -> tensor<?xf32>
  %xs = tensor.extract_slice %all[1] [16384] [1] : tensor<?xf32> to tensor<16384xf32>
  %w1s = tensor.cast %all : tensor<?xf32> to tensor<131072xf32>
  %w2s = tensor.extract_slice %all[2] [65536] [1] : tensor<?xf32> to tensor<65536xf32>
  %x = tensor.expand_shape %xs [[0, 1]] output_shape [64, 256] : tensor<16384xf32> into !x
  %w1 = tensor.expand_shape %w1s [[0, 1]] output_shape [256, 512] : tensor<131072xf32> into !w1
  %w2 = tensor.expand_shape %w2s [[0, 1]] output_shape [512, 128] : tensor<65536xf32> into !w2
  %b1 = tensor.extract_slice %all[3] [512] [1] : tensor<?xf32> to !b1
  %b2 = tensor.extract_slice %all[4] [128] [1] : tensor<?xf32> to !b2

  %y = call @mlp(%x, %w1, %b1, %w2, %b2) : (!x, !w1, !b1, !w2, !b2) -> !y
  %unranked = tensor.cast %y : !y to tensor<*xf32>
  call @printMemrefF32(%unranked) : (tensor<*xf32>) -> ()
  return
}

func.func private @printMemrefF32(tensor<*xf32> {bufferization.access = "read"})
