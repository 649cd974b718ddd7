// A dense layer whose shape is the first of utils/quickstart-gemms.txt.
func.func @layer(%x: tensor<256x384xf32>, %weights: tensor<384x512xf32>,
                 %bias: tensor<256x512xf32>) -> tensor<256x512xf32> {
  %y = linalg.matmul ins(%x, %weights : tensor<256x384xf32>, tensor<384x512xf32>)
                     outs(%bias : tensor<256x512xf32>) -> tensor<256x512xf32>
  return %y : tensor<256x512xf32>
}
