// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "wavetune/Target/Chip.h"

using namespace wavetune;

// Ids and XCDs are from mi_gpu_spec.yaml in ROCm/rocprofiler-compute. An MI250
// or MI250X shows as two devices, and its row is one of them.
static const Chip chips[] = {
    {"MI100", "gfx908", 120, 1, {29580}},
    {"MI210", "gfx90a", 104, 1, {29711}},
    {"MI250", "gfx90a", 104, 1, {29708}},
    {"MI250X", "gfx90a", 110, 1, {29704}},
    {"MI300A", "gfx942", 228, 6, {29856, 29876}},
    {"MI300X", "gfx942", 304, 8, {29857, 29877, 29865, 29885}},
    {"MI308X", "gfx942", 80, 4, {29858, 29878, 29864, 29884}},
    {"MI325X", "gfx942", 304, 8, {29861, 29881}},
    {"MI350X", "gfx950", 256, 8, {30112, 30128}},
    {"MI355X", "gfx950", 256, 8, {30115, 30131}},
};

ArrayRef<Chip> wavetune::allChips() { return chips; }

const Chip *wavetune::findChip(StringRef name) {
  for (const Chip &chip : chips)
    if (chip.name.equals_insensitive(name))
      return &chip;
  return nullptr;
}

const Chip *wavetune::findChip(uint16_t deviceId) {
  for (const Chip &chip : chips)
    if (deviceId != 0 && llvm::is_contained(chip.deviceIds, deviceId))
      return &chip;
  return nullptr;
}
