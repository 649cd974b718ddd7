// Cleans up after an application's sweep, even one that is killed.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_LIB_TUNER_GUARDIAN_H
#define WAVETUNE_LIB_TUNER_GUARDIAN_H

#include "wavetune/Support/Error.h"

#include <memory>
#include <sys/types.h>

namespace wavetune {

/// A shell that waits for this process to go. Then it ends the process group
/// that it watches, and removes a directory.
class Guardian {
public:
  static Expected<std::unique_ptr<Guardian>> start(StringRef directory);
  Guardian(pid_t pid, int socket) : pid(pid), socket(socket) {}
  ~Guardian();

  /// A `group` of 0 is none.
  void watch(pid_t group) const;

private:
  pid_t pid;
  int socket;
};

} // namespace wavetune

#endif // WAVETUNE_LIB_TUNER_GUARDIAN_H
