add_wavetune_library(Tuner
  CheckKernel.cpp
  CompilePool.cpp
  GemmBuild.cpp
  GemmTunable.cpp
  Loop.cpp
  Progress.cpp
  TrialLog.cpp

  USES Codegen Database Emulator Runtime Search
)
