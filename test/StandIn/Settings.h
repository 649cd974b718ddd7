// The `WAVETUNE_STANDIN_` variables, which README.md lists.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_TEST_STANDIN_SETTINGS_H
#define WAVETUNE_TEST_STANDIN_SETTINGS_H

#include "wavetune/Support/Error.h"

#include "llvm/Support/Process.h"

namespace wavetune::standin {

inline std::string setting(StringRef name, StringRef otherwise = "") {
  return llvm::sys::Process::GetEnv(("WAVETUNE_STANDIN_" + name).str())
      .value_or(otherwise.str());
}

inline int number(StringRef name, int otherwise) {
  int value = 0;
  return llvm::to_integer(setting(name), value) ? value : otherwise;
}

/// The PCI bus and function of a device.
inline std::pair<int, int> pciPlace(int device) {
  int partitions = std::max(1, number("PARTITIONS", 1));
  return {5 + device / partitions, device % partitions};
}

} // namespace wavetune::standin

#endif // WAVETUNE_TEST_STANDIN_SETTINGS_H
