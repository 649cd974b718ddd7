add_wavetune_library(Runtime
  Buffers.cpp
  Device.cpp
  DeviceLock.cpp
  Drift.cpp
  GemmBench.cpp
  HipDevice.cpp
  HipIdentity.cpp
  HipLibrary.cpp
  HostDevice.cpp
  HostMemory.cpp
  KernelBench.cpp
  KernelData.cpp
  ProbeBench.cpp
  Protocol.cpp
  Reference.cpp
  Runner.cpp
  RunnerProcess.cpp
  Server.cpp
  Timing.cpp
  WorkloadBench.cpp

  USES Formats Gemm
  LINK ${CMAKE_DL_LIBS}
)
