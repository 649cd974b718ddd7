add_wavetune_library(Tuner
  Application.cpp
  ApplicationEvidence.cpp
  CheckKernel.cpp
  Command.cpp
  CompilePool.cpp
  Evidence.cpp
  GemmBuild.cpp
  GemmTunable.cpp
  HipCompiler.cpp
  LaunchCheck.cpp
  Loop.cpp
  Peaks.cpp
  Progress.cpp
  SourceBuild.cpp
  SweepApplication.cpp
  SweepPairs.cpp
  SweepSource.cpp
  SweepSubject.cpp
  TrialLog.cpp

  USES Codegen Database Emulator LlvmTransforms Runtime Search
)
