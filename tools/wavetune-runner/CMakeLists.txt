add_executable(wavetune-runner wavetune-runner.cpp)
target_link_libraries(wavetune-runner PRIVATE WavetuneRuntime)
