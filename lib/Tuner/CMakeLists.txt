add_wavetune_library(Tuner
  CompilePool.cpp
  GemmBuild.cpp
  GemmTunable.cpp
  Loop.cpp
  Progress.cpp
  TrialLog.cpp

  USES Codegen Database Runtime Search
)
