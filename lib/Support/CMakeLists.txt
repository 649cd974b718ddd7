add_wavetune_library(Support
  Error.cpp
  Program.cpp
  Worker.cpp

  LINK LLVM Threads::Threads
)
