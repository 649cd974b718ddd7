set(LLVM_TARGET_DEFINITIONS
  ${PROJECT_SOURCE_DIR}/include/wavetune/Transforms/Passes.td)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/include/wavetune/Transforms)
tablegen(MLIR ../../include/wavetune/Transforms/Passes.h.inc
  -gen-pass-decls -name Wavetune EXTRA_INCLUDES ${MLIR_INCLUDE_DIRS})
tablegen(MLIR Passes.md -gen-pass-doc EXTRA_INCLUDES ${MLIR_INCLUDE_DIRS})
add_public_tablegen_target(WavetunePassesIncGen)

add_wavetune_library(Transforms
  USES Codegen Database Gemm GemmKernels GemmLinalg LlvmTransforms Support Target
  LINK MLIR)
add_dependencies(WavetuneTransforms WavetunePassesIncGen)
