func.func @matmul(%a: memref<16x256xf32>, %b: memref<256x16xf32>, %c: memref<16x16xf32>) {
  linalg.matmul {wavetune.params = {split_k = 2}}
      ins(%a, %b : memref<16x256xf32>, memref<256x16xf32>) outs(%c : memref<16x16xf32>)
  return
}
