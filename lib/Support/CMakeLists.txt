add_wavetune_library(Support
  Error.cpp
  Worker.cpp

  LINK LLVM Threads::Threads
)
