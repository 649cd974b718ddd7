func.func @f(%a: memref<3x40x512xf16>, %b: memref<3x512x24xf16>, %c: memref<3x40x24xf32>) {
  linalg.batch_matmul ins(%a, %b : memref<3x40x512xf16>, memref<3x512x24xf16>) outs(%c : memref<3x40x24xf32>)
  return
}
