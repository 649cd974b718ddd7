// Keeps the processes of one machine from using a device at the same time.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_RUNTIME_DEVICELOCK_H
#define WAVETUNE_RUNTIME_DEVICELOCK_H

#include "wavetune/Support/Error.h"

#include <memory>

namespace wavetune {

/// An `flock` on a file in `WAVETUNE_LOCK_DIR`, or else in /tmp. It lasts until
/// this object or the process ends.
class DeviceLock {
public:
  /// Waits for the device whose `DeviceInfo::id` is `id`, and says so if that
  /// takes long. Processes that keep asking take turns.
  static Expected<DeviceLock> acquire(StringRef id);

private:
  class File;
  std::shared_ptr<File> file;
};

} // namespace wavetune

#endif // WAVETUNE_RUNTIME_DEVICELOCK_H
