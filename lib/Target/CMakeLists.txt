add_wavetune_library(Target
  AmdProbeShape.cpp
  Chip.cpp
  DeviceName.cpp
  ElementType.cpp
  Identity.cpp
  LdsBanks.cpp
  MatrixInstruction.cpp
  Occupancy.cpp
  Kfd.cpp
  Processor.cpp
  Rates.cpp
  Target.cpp
  VisibleDevices.cpp
  WavesPerEu.cpp

  USES Support
)
