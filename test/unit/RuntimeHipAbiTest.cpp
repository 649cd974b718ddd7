// Holds our copy of HIP's binary interface to HIP's own headers.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "wavetune/Runtime/HipAbi.h"

#include <gtest/gtest.h>

#if __has_include(<hip/hip_runtime_api.h>)
#define __HIP_PLATFORM_AMD__ // NOLINT(bugprone-reserved-identifier)
#include <hip/hip_runtime_api.h>
#endif

using namespace wavetune;

TEST(RuntimeHipAbiTest, MatchesTheInstalledHeaders) {
#ifdef HIP_VERSION_MAJOR
  hip::PropertyLayout at =
      HIP_VERSION_MAJOR < 6 ? hip::oldProperties : hip::r0600Properties;
  EXPECT_EQ(at.size, sizeof(hipDeviceProp_t));
  EXPECT_EQ(at.name, offsetof(hipDeviceProp_t, name));
  EXPECT_EQ(at.totalGlobalMem, offsetof(hipDeviceProp_t, totalGlobalMem));
  EXPECT_EQ(at.multiProcessorCount,
            offsetof(hipDeviceProp_t, multiProcessorCount));
  EXPECT_EQ(at.pciDomainId, offsetof(hipDeviceProp_t, pciDomainID));
  EXPECT_EQ(at.pciBusId, offsetof(hipDeviceProp_t, pciBusID));
  EXPECT_EQ(at.pciDeviceId, offsetof(hipDeviceProp_t, pciDeviceID));
  EXPECT_EQ(at.gcnArchName, offsetof(hipDeviceProp_t, gcnArchName));
  EXPECT_EQ(hip::nameSize, sizeof(hipDeviceProp_t::gcnArchName));
  EXPECT_EQ(hip::success, hipSuccess);
  EXPECT_EQ(hip::memcpyHostToDevice, hipMemcpyHostToDevice);
  EXPECT_EQ(hip::memcpyDeviceToHost, hipMemcpyDeviceToHost);
  EXPECT_EQ(hip::memcpyDeviceToDevice, hipMemcpyDeviceToDevice);
  EXPECT_EQ(hip::launchBufferPointer, size_t(HIP_LAUNCH_PARAM_BUFFER_POINTER));
  EXPECT_EQ(hip::launchBufferSize, size_t(HIP_LAUNCH_PARAM_BUFFER_SIZE));
  EXPECT_EQ(hip::launchEnd, size_t(HIP_LAUNCH_PARAM_END));
#else
  GTEST_SKIP() << "HIP's headers are not installed";
#endif
}
