add_executable(wavetune-opt Main.cpp)
target_link_libraries(wavetune-opt PRIVATE WavetuneTransforms)
target_precompile_headers(wavetune-opt REUSE_FROM WavetuneCodegen)
