# It has a private copy of LLVM Support, so that a program needs no libLLVM, and
# so that it does not clash with the one in mlir-runner.
add_library(WavetuneRocmRuntime SHARED
  DeviceMemory.cpp EntryPoints.cpp State.cpp ${PROJECT_SOURCE_DIR}/lib/Runtime/HipLibrary.cpp
  ${PROJECT_SOURCE_DIR}/lib/Runtime/HipSearch.cpp)
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(WavetuneRocmRuntime PROPERTIES
  OUTPUT_NAME wavetune_rocm_runtime LINK_DEPENDS ${exports})
target_link_libraries(WavetuneRocmRuntime PRIVATE
  $<TARGET_FILE:LLVMSupport> $<TARGET_FILE:LLVMDemangle> ${CMAKE_DL_LIBS}
  Threads::Threads)
target_link_options(WavetuneRocmRuntime PRIVATE LINKER:--no-undefined
  LINKER:--version-script=${exports} LINKER:--gc-sections LINKER:-z,nodelete)
