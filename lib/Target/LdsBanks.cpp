// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "wavetune/Target/LdsBanks.h"

using namespace wavetune;
using enum Architecture;

static BankRule consecutiveLanes(int banks, int lanes) {
  BankRule rule = {banks, {}};
  for (int step = 1; step < lanes; step *= 2)
    rule.phaseSteps.push_back(step);
  return rule;
}

static BankRule cdna3Rule(int bytes, bool isWrite) {
  if (bytes == 16 && !isWrite)
    return {32, {1, 2, 20}};
  return consecutiveLanes(32, 128 / std::max(bytes, 4));
}

// CDNA3, and CDNA4's reads, are from AMD's kernel optimisation guide in
// nod-ai/shark-ai; CDNA4's 64-bit write is from HipKittens' measurements; the
// RDNA reads are from rocRoller's LDS model.
std::optional<BankRule> wavetune::knownBankRule(Architecture architecture,
                                                int bytes, bool isWrite) {
  if (bytes != 4 && bytes != 8 && bytes != 16)
    return std::nullopt;
  if (architecture == CDNA3 || (architecture == RDNA3 && !isWrite))
    return cdna3Rule(bytes, isWrite);
  if (architecture == RDNA4 && !isWrite)
    return consecutiveLanes(32, 128 / bytes);
  if (architecture != CDNA4 || (bytes == 16 && isWrite))
    return std::nullopt;
  if (bytes == 16)
    return BankRule{64, {1, 2, 12, 20}};
  return bytes == 8 && isWrite ? consecutiveLanes(32, 16)
                               : consecutiveLanes(64, 256 / bytes);
}

BankRule wavetune::likelyBankRule(Architecture architecture, int bytes,
                                  bool isWrite) {
  return knownBankRule(architecture, bytes, isWrite)
      .value_or(cdna3Rule(bytes, isWrite));
}
