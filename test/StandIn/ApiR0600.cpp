// The entry point that came with HIP 6.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Gpu.h"

using namespace wavetune;

extern "C" int hipGetDevicePropertiesR0600(void *properties, int device) {
  standin::Gpu &gpu = standin::Gpu::get();
  if (standin::Status status = gpu.enter(__func__))
    return status;
  return gpu.fillProperties(properties, hip::r0600Properties, device);
}
