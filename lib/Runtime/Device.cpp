// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "wavetune/Runtime/Device.h"

#include "wavetune/Target/Kfd.h"

using namespace wavetune;

static Expected<bool> machineHasAmdGpu() {
  std::string sysfs = sysfsRoot();
  WT_TRY(std::vector<KfdNode> nodes, readKfdNodes(sysfs));
  return llvm::any_of(nodes, std::mem_fn(&KfdNode::isGpu)) ||
         !findAmdPciGpus(sysfs).empty();
}

static Expected<std::unique_ptr<Device>> openDefaultDevice() {
  WT_TRY(bool hasGpu, machineHasAmdGpu());
  if (!hasGpu)
    return openHostDevice();
  Expected<std::unique_ptr<Device>> device = openHipDevice(0);
  if (!device)
    return makeError("this machine has an AMD GPU, but {0}; to run on the CPU "
                     "instead, pass --device host",
                     llvm::toString(device.takeError()));
  return device;
}

Expected<std::unique_ptr<Device>> wavetune::openDevice(StringRef name) {
  if (name.equals_insensitive("auto"))
    return openDefaultDevice();
  if (name.equals_insensitive("host"))
    return openHostDevice();
  if (name.equals_insensitive("hip"))
    return openHipDevice(0);
  StringRef number = name;
  if (!number.consume_front_insensitive("hip:"))
    return unknownName("device", name, {"auto", "host", "hip"});
  int index = 0;
  if (number.getAsInteger(10, index) || index < 0)
    return makeError("the device '{0}' needs a GPU's number after the colon, "
                     "as in 'hip:0'",
                     name);
  return openHipDevice(index);
}
