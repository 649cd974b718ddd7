add_wavetune_library(Emulator
  Assembly.cpp
  Emulator.cpp
  GemmMemory.cpp
  Intrinsics.cpp
  KernelModule.cpp
  Lds.cpp
  MatrixCalls.cpp
  Operations.cpp
  Program.cpp
  VerifyGemm.cpp
  VerifyProbe.cpp

  USES Gemm
)
