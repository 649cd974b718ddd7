add_wavetune_library(Formats
  GemmConfig.cpp
  Lines.cpp
  Npy.cpp
  SweepArguments.cpp
  SweepSpec.cpp
  Yaml.cpp

  USES Gemm
)
