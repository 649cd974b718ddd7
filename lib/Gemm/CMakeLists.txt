add_wavetune_library(Gemm
  Params.cpp
  Problem.cpp

  USES Target
)
