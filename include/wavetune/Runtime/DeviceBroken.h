// The error of a device that fails whatever it is given.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_RUNTIME_DEVICEBROKEN_H
#define WAVETUNE_RUNTIME_DEVICEBROKEN_H

#include "wavetune/Support/Error.h"

namespace wavetune {

/// The device is at fault and not the candidate or the problem, so it should be
/// given no more work. `withContext` would make a plain error of it.
class DeviceBroken : public llvm::ErrorInfo<DeviceBroken, llvm::StringError> {
public:
  explicit DeviceBroken(const std::string &message)
      : ErrorInfo(message, llvm::inconvertibleErrorCode()) {}
  static inline char ID = 0; // NOLINT(readability-identifier-naming)
};

/// The device had passed other candidates, and broke under this one.
class BrokenUnderCandidate
    : public llvm::ErrorInfo<BrokenUnderCandidate, DeviceBroken> {
public:
  using ErrorInfo::ErrorInfo;
  static inline char ID = 0; // NOLINT(readability-identifier-naming)
};

} // namespace wavetune

#endif // WAVETUNE_RUNTIME_DEVICEBROKEN_H
