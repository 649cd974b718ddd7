// `wavetune device`.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Commands.h"
#include "Testbed.h"

using namespace wavetune;

Error wavetune::runDevice(const Arguments &args) {
  WT_TRY(std::unique_ptr<Runner> runner, startRunner(args));
  const DeviceInfo &device = runner->device();
  Row row{{"target", device.target.str()},
          {"name", textField(device.name)},
          {"num_cu", device.target.numCu()},
          {"num_xcd", device.target.numXcd()},
          {"runtime", textField(device.runtime)}};
  printRows(args, {"target", "name", "num_cu", "num_xcd", "runtime"}, row);
  return Error::success();
}
