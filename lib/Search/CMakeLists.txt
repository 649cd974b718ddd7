add_wavetune_library(Search
  InOrder.cpp

  USES Support
)
