// The entry point that came with HIP 6.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Call.h"

using namespace wavetune;
using namespace wavetune::standin;

extern "C" int hipGetDevicePropertiesR0600(void *properties, int device) {
  ENTER();
  return gpu().fillProperties(properties, hip::r0600Properties, device);
}
