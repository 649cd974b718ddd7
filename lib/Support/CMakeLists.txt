add_wavetune_library(Support
  Error.cpp

  LINK LLVM Threads::Threads
)
