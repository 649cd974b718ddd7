add_wavetune_library(Target
  Chip.cpp
  ElementType.cpp
  LdsBanks.cpp
  MatrixInstruction.cpp
  Occupancy.cpp
  Kfd.cpp
  Processor.cpp
  Target.cpp
  WavesPerEu.cpp

  USES Support
)
