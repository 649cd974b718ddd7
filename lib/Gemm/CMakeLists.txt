add_wavetune_library(Gemm
  ActivationCheck.cpp
  AmdCost.cpp
  AmdLayout.cpp
  AmdSchedule.cpp
  AmdShape.cpp
  AmdSpace.cpp
  AmdValidity.cpp
  BitMap.cpp
  HostCost.cpp
  HostShape.cpp
  HostSpace.cpp
  Params.cpp
  Plan.cpp
  Problem.cpp
  Sample.cpp
  Space.cpp
  Swizzle.cpp

  USES Target
)
