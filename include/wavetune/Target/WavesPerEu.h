// The `amdgpu-waves-per-eu` attribute, and when LLVM honours it.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_TARGET_WAVESPEREU_H
#define WAVETUNE_TARGET_WAVESPEREU_H

#include "wavetune/Target/Occupancy.h"

#include <optional>
#include <vector>

namespace wavetune {

constexpr llvm::StringLiteral wavesPerEuAttrName = "amdgpu-waves-per-eu";
constexpr llvm::StringLiteral blockSizeAttrName = "amdgpu-flat-work-group-size";

/// Registers are limited so that `min` waves fit an EU, and padded so that no
/// more than `max` do.
struct WavesPerEu {
  int min = 1;
  int max = 1;

  /// Reads `MIN,MAX`, or `MIN` for no limit from above. Refuses 0, a minimum
  /// above the maximum, and values past the processor's limit.
  static Expected<WavesPerEu> parse(StringRef text, const Processor &processor);
  std::string str() const;

  auto operator<=>(const WavesPerEu &) const = default;
};

/// Every pair that `parse` accepts, in order.
std::vector<WavesPerEu> allWavesPerEu(const Processor &processor);

/// The occupancy that a maximum of `waves` really allows. LLVM keeps to a
/// maximum by padding registers, which come in granules and of which a wave has
/// only so many.
int wavesUnderMaximum(int waves, const KernelBounds &bounds,
                      const Processor &processor);

/// Why a request has no effect, and how to give it one.
struct Dropped {
  std::string cause;
  std::string cure;
};

/// Returns nothing if LLVM will honour `request`.
std::optional<Dropped> whyDropped(WavesPerEu request,
                                  const KernelBounds &bounds,
                                  const Processor &processor);

} // namespace wavetune

#endif // WAVETUNE_TARGET_WAVESPEREU_H
