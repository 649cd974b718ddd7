// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "wavetune/Target/Occupancy.h"

#include "llvm/Support/MathExtras.h"

using namespace wavetune;

static int wavesPerBlock(const Processor &processor, int threads) {
  return int(llvm::divideCeil(threads, processor.waveSize()));
}

int wavetune::minWavesPerEu(const Processor &processor, int threads) {
  return int(llvm::divideCeil(wavesPerBlock(processor, threads), eusPerBlock));
}

int wavetune::vgprBudget(const Processor &processor, int wavesPerEu) {
  int share = int(llvm::alignDown(processor.vgprsPerSimd / wavesPerEu,
                                  processor.vgprGranule));
  return processor.isCdna() ? share : std::min(share, 256);
}

int wavetune::wavesAllowedByVgprs(const Processor &processor, int vgprs) {
  int allocated = int(llvm::alignTo(std::max(vgprs, 1), processor.vgprGranule));
  return std::clamp(processor.vgprsPerSimd / allocated, 1,
                    processor.maxWavesPerEu);
}

int wavetune::wavesAllowedBySgprs(const Processor &processor, int sgprs) {
  if (!processor.isCdna())
    return processor.maxWavesPerEu;
  constexpr int sgprsPerSimd = 800;
  return std::min(sgprsPerSimd / std::max(sgprs, 1), processor.maxWavesPerEu);
}

int wavetune::blocksAllowedByLds(const Processor &processor, int ldsBytes,
                                 int threads) {
  // A work-group processor has the LDS and the barriers of two CUs.
  int cus = processor.isCdna() ? 1 : 2;
  int waves = wavesPerBlock(processor, threads);
  int blocks = processor.maxWavesPerEu * eusPerBlock / waves;
  if (waves > 1)
    blocks = std::min(blocks, 16 * cus);
  return std::clamp(cus * processor.ldsBytes / std::max(ldsBytes, 1), 1,
                    blocks);
}

int wavetune::wavesAllowedByLds(const Processor &processor, int ldsBytes,
                                int threads) {
  int waves = blocksAllowedByLds(processor, ldsBytes, threads) *
              wavesPerBlock(processor, threads);
  return std::min(int(llvm::divideCeil(waves, eusPerBlock)),
                  processor.maxWavesPerEu);
}
