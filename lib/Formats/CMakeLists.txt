add_wavetune_library(Formats
  GemmConfig.cpp
  Lines.cpp

  USES Gemm
)
