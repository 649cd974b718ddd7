// Whether an entry was measured on code that this build would no longer make.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_DATABASE_STALE_H
#define WAVETUNE_DATABASE_STALE_H

#include "wavetune/Database/Trial.h"

namespace wavetune {

struct KernelEntry;

/// Such as "measured with LLVM 21.1.0, and this is 22.1.0"; empty if it is not
/// stale, or does not say what made it. A stale entry is still valid to use.
std::string whyStale(const Trial &trial);
/// The user's compiler made this one, so only an older major version counts.
std::string whyStale(const KernelEntry &entry);

/// A warning about `count` stale GEMM entries, of which `first` is one.
std::string describeStale(const Trial &first, size_t count);

} // namespace wavetune

#endif // WAVETUNE_DATABASE_STALE_H
