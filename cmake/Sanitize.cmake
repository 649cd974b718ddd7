# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#
# Builds with sanitizers, for utils/sanitize and utils/fuzz.
set(WAVETUNE_SANITIZE "" CACHE STRING
  "Sanitizers to build with, as for -fsanitize=: address,undefined or thread")
set(WAVETUNE_PLAIN_BUILD "" CACHE PATH
  "A finished build of these sources, whose Codegen a sanitized build links")
if(NOT WAVETUNE_SANITIZE)
  return()
endif()

add_compile_options(-fsanitize=${WAVETUNE_SANITIZE} -fno-sanitize-recover=all
  -fno-omit-frame-pointer)
add_link_options(-fsanitize=${WAVETUNE_SANITIZE})
if(WAVETUNE_SANITIZE MATCHES undefined)
  # A number from a file often reaches an integer as a double.
  add_compile_options(-fsanitize=float-cast-overflow)
  add_compile_definitions(_GLIBCXX_ASSERTIONS)
endif()

# Codegen includes MLIR, and takes as long to compile as five other parts.
function(wavetune_link_plain_codegen)
  get_target_property(links WavetuneCodegen INTERFACE_LINK_LIBRARIES)
  add_library(PlainCodegen STATIC IMPORTED GLOBAL)
  set_target_properties(PlainCodegen PROPERTIES
    IMPORTED_LOCATION ${WAVETUNE_PLAIN_BUILD}/lib/libWavetuneCodegen.a
    INTERFACE_LINK_LIBRARIES "${links}")
  foreach(user WavetuneTuner WavetuneUnitTests)
    foreach(property LINK_LIBRARIES INTERFACE_LINK_LIBRARIES)
      get_property(links TARGET ${user} PROPERTY ${property})
      string(REPLACE WavetuneCodegen PlainCodegen links "${links}")
      set_property(TARGET ${user} PROPERTY ${property} "${links}")
    endforeach()
  endforeach()
endfunction()

if(WAVETUNE_PLAIN_BUILD)
  find_package(LLD REQUIRED CONFIG HINTS ${LLVM_CMAKE_DIR}/../lld)
  cmake_language(DEFER CALL wavetune_link_plain_codegen)
endif()

# libFuzzer follows the parsers only, since its probes would slow down the rest.
function(wavetune_follow_parsers)
  set(coverage -fsanitize-coverage=inline-8bit-counters,pc-table,trace-cmp)
  foreach(part Support Target Formats Database LlvmTransforms Report)
    target_compile_options(Wavetune${part} PRIVATE ${coverage})
  endforeach()
  foreach(source Codegen/CodeObject Codegen/KernelIdentity Emulator/Assembly
      Gemm/Params Gemm/Problem Runtime/Device Runtime/HostMemory
      Runtime/Protocol Transforms/DimValues Transforms/MlirExcerpts
      Tuner/Evidence Tuner/TimeLimit)
    cmake_path(GET source PARENT_PATH part)
    set_property(SOURCE lib/${source}.cpp DIRECTORY lib/${part} test/Fuzz
      APPEND PROPERTY COMPILE_OPTIONS ${coverage})
  endforeach()
  set_property(SOURCE tools/wavetune/Arguments.cpp tools/wavetune/Shard.cpp
    DIRECTORY test/Fuzz APPEND PROPERTY COMPILE_OPTIONS ${coverage})
endfunction()

if(WAVETUNE_SANITIZE MATCHES address AND WAVETUNE_BUILD_TESTS)
  cmake_language(DEFER CALL wavetune_follow_parsers)
endif()
