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

if(WAVETUNE_SANITIZE MATCHES undefined)
  # These call loaded code, whose pointer types have other names than ours.
  set_property(SOURCE HipDevice.cpp HipIdentity.cpp HipLibrary.cpp HostDevice.cpp
    APPEND PROPERTY COMPILE_OPTIONS -fno-sanitize=function)
endif()
