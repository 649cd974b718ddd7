add_subdirectory(mlir-plugin)
add_subdirectory(wavetune)
add_subdirectory(wavetune-opt)
add_subdirectory(wavetune-runner)
