add_wavetune_library(Report
  Metrics.cpp
  ProfiledGpu.cpp
  Roofline.cpp
  SweepHint.cpp

  USES Formats
)
