add_wavetune_library(UserKernel
  USES Codegen Core Database LlvmTransforms MachineCode Probe Runtime Search Support Target Tuner
  LINK MLIR SQLite::SQLite3)

set(script ${CMAKE_CURRENT_SOURCE_DIR}/triton_build.py)
set_source_files_properties(Triton.cpp PROPERTIES
  OBJECT_DEPENDS ${script} COMPILE_DEFINITIONS "SCRIPT=\"${script}\"")
