add_wavetune_library(Formats
  USES Database Gemm Support Target
  LINK SQLite::SQLite3)
