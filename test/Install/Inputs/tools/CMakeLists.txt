cmake_minimum_required(VERSION 3.22)
project(Kernels CXX)
find_package(Wavetune ${VERSION} REQUIRED COMPONENTS ${COMPONENT})
add_library(kernels OBJECT kernel.cpp)
target_compile_options(kernels PRIVATE -xhip --offload-arch=gfx942 -O2
  -nogpulib -nogpuinc --cuda-device-only -S)
wavetune_apply_tuning(kernels DATABASE ${DATABASE} MODE ${MODE})
add_custom_target(version COMMAND Wavetune::Program --version)
