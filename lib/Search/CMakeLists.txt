add_wavetune_library(Search
  Duel.cpp
  Guard.cpp
  InOrder.cpp

  USES Support
)
