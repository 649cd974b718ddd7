set(LLVM_TABLEGEN_EXE ${LLVM_TOOLS_BINARY_DIR}/llvm-tblgen)
set(LLVM_TARGET_DEFINITIONS Options.td)
tablegen(LLVM Options.inc -gen-opt-parser-defs EXTRA_INCLUDES ${LLVM_INCLUDE_DIRS})
add_public_tablegen_target(WavetuneOptionsIncGen)

add_executable(wavetune
  Arguments.cpp
  BaselineInput.cpp
  Bench.cpp
  BenchCsv.cpp
  BenchRoofline.cpp
  Compare.cpp
  CompareOutput.cpp
  CompareRun.cpp
  Compile.cpp
  DbCheck.cpp
  DbCommon.cpp
  DbExport.cpp
  DbImport.cpp
  DbList.cpp
  DbLookup.cpp
  DbSet.cpp
  Device.cpp
  Export.cpp
  Fleet.cpp
  Inputs.cpp
  KernelChoice.cpp
  Main.cpp
  Measure.cpp
  Metrics.cpp
  Output.cpp
  Parse.cpp
  RunnerFlags.cpp
  Replay.cpp
  Report.cpp
  Selftest.cpp
  SelftestReport.cpp
  SelftestSteps.cpp
  SelftestTimer.cpp
  Shard.cpp
  Sweep.cpp
  SweepRows.cpp
  Testbed.cpp
  Tune.cpp
  TuningFile.cpp
  Verify.cpp
)
add_dependencies(wavetune WavetuneOptionsIncGen wavetune-runner)
target_include_directories(wavetune SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
set_source_files_properties(Main.cpp SelftestReport.cpp PROPERTIES
  COMPILE_DEFINITIONS WAVETUNE_VERSION="${PROJECT_VERSION}")
wavetune_use_precompiled_header(wavetune)
target_link_libraries(wavetune PRIVATE
  WavetuneExport WavetuneReport WavetuneTransforms WavetuneTuner)
