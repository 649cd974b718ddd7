add_wavetune_library(Emulator
  Assembly.cpp
  Emulator.cpp
  GemmMemory.cpp
  Intrinsics.cpp
  Lds.cpp
  MatrixCalls.cpp
  Operations.cpp
  Program.cpp
  VerifyGemm.cpp

  USES Gemm
)
