// Which lanes of an LDS instruction can conflict with each other.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_TARGET_LDSBANKS_H
#define WAVETUNE_TARGET_LDSBANKS_H

#include "wavetune/Target/Processor.h"

namespace wavetune {

/// A wave's access is served in phases. Lanes conflict when they are in one
/// phase and touch different 4-byte words of one bank.
struct BankRule {
  int banks;
  /// A lane shares its phase with itself XOR any combination of these.
  SmallVector<int, 6> phaseSteps;
};

/// The published rule for an access of `bytes` per lane, if there is one.
std::optional<BankRule> knownBankRule(Architecture architecture, int bytes,
                                      bool isWrite);

/// The known rule, or else CDNA3's. It serves to choose a layout, and never to
/// report a count.
BankRule likelyBankRule(Architecture architecture, int bytes, bool isWrite);

} // namespace wavetune

#endif // WAVETUNE_TARGET_LDSBANKS_H
