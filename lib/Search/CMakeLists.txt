add_wavetune_library(Search
  Duel.cpp
  GaussianProcess.cpp
  Grid.cpp
  Guard.cpp
  Guided.cpp
  InOrder.cpp
  Replay.cpp
  Targets.cpp

  USES Support
  LINK $<BUILD_INTERFACE:Eigen3::Eigen>
)
