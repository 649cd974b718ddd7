add_wavetune_library(Tuner
  Application.cpp
  ApplicationEvidence.cpp
  CheckKernel.cpp
  Command.cpp
  CompilePool.cpp
  Evidence.cpp
  GemmBuild.cpp
  GemmHints.cpp
  GemmTunable.cpp
  HipCompiler.cpp
  LaunchCheck.cpp
  Loop.cpp
  Peaks.cpp
  Progress.cpp
  SourceBuild.cpp
  SweepApplication.cpp
  SweepBudget.cpp
  SweepPairs.cpp
  SweepSource.cpp
  SweepSubject.cpp
  TimeLimit.cpp
  TrialLog.cpp

  USES Codegen Database Emulator LlvmTransforms Runtime Search
)
