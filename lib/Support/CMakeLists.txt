add_wavetune_library(Support
  LINK LLVM Threads::Threads ZLIB::ZLIB)
