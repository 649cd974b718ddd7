set(LLVM_TABLEGEN_EXE ${LLVM_TOOLS_BINARY_DIR}/llvm-tblgen)
set(LLVM_TARGET_DEFINITIONS Options.td)
tablegen(LLVM Options.inc -gen-opt-parser-defs EXTRA_INCLUDES ${LLVM_INCLUDE_DIRS})
add_public_tablegen_target(WavetuneOptionsIncGen)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(wavetune ${sources})
add_dependencies(wavetune WavetuneOptionsIncGen wavetune-runner)
target_include_directories(wavetune SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
set_source_files_properties(Main.cpp PROPERTIES
  COMPILE_DEFINITIONS WAVETUNE_VERSION="${PROJECT_VERSION}")
wavetune_use_precompiled_header(wavetune)
target_link_libraries(wavetune PRIVATE WavetuneDriver)

if(NOT WAVETUNE_SANITIZE)
  add_custom_command(TARGET wavetune POST_BUILD
    COMMAND wavetune completion bash > ${PROJECT_BINARY_DIR}/completion.bash
    COMMAND wavetune completion zsh > ${PROJECT_BINARY_DIR}/completion.zsh)
endif()
