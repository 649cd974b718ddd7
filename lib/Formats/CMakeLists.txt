add_wavetune_library(Formats
  ArchJson.cpp
  Counters.cpp
  Csv.cpp
  CsvCell.cpp
  GemmConfig.cpp
  Lines.cpp
  Npy.cpp
  Profile.cpp
  Rocminfo.cpp
  SweepArguments.cpp
  SweepSpec.cpp
  Yaml.cpp

  USES Gemm
)
