add_wavetune_library(Runtime
  Buffers.cpp
  Device.cpp
  GemmBench.cpp
  HipDevice.cpp
  HipLibrary.cpp
  HostDevice.cpp
  HostMemory.cpp
  Protocol.cpp
  Reference.cpp
  Runner.cpp
  Server.cpp
  Timing.cpp

  USES Gemm
  LINK ${CMAKE_DL_LIBS}
)
