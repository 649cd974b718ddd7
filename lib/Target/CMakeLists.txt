add_wavetune_library(Target
  Chip.cpp
  ElementType.cpp
  Processor.cpp
  Target.cpp

  USES Support
)
