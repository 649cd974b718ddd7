// What Ctrl-C, SIGTERM and SIGHUP do to a program that has workers.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_SUPPORT_INTERRUPT_H
#define WAVETUNE_SUPPORT_INTERRUPT_H

#include "llvm/ADT/STLFunctionalExtras.h"

namespace wavetune {

/// From now on, such a signal ends the workers and then the process, unless the
/// process was started with it ignored. `installOthers` sets up the handlers
/// that these replace. `advice` is printed with the signal's name.
void handleInterrupts(llvm::function_ref<void()> installOthers,
                      const char *advice);

/// The signal that has come, or 0.
int pendingInterrupt();

/// Ends the process by the signal that has come, if one has.
void endIfInterrupted();

/// While it lives, a signal only sets `pendingInterrupt`, so that the caller
/// can put the user's files back.
class DeferInterrupts {
public:
  DeferInterrupts();
  ~DeferInterrupts();
  DeferInterrupts(const DeferInterrupts &) = delete;
  DeferInterrupts &operator=(const DeferInterrupts &) = delete;
};

} // namespace wavetune

#endif // WAVETUNE_SUPPORT_INTERRUPT_H
