// Choosing among the entries that name one kernel.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_LIB_DATABASE_KERNELLOOKUP_H
#define WAVETUNE_LIB_DATABASE_KERNELLOOKUP_H

#include "wavetune/Database/KernelEntry.h"
#include "wavetune/Database/KernelNames.h"

namespace wavetune {

struct KernelCandidate {
  const KernelEntry *entry;
  Specificity specificity;
};

/// Takes the most specific, then the closest target. There is at least one
/// candidate, and all have the processor of `target`.
Expected<FoundKernel> chooseKernelEntry(ArrayRef<KernelCandidate> candidates,
                                        const Target &target, StringRef kernel);

} // namespace wavetune

#endif // WAVETUNE_LIB_DATABASE_KERNELLOOKUP_H
