// The table of nominal rates.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "wavetune/Target/Rates.h"

using namespace wavetune;

// L2 sizes follow gpu-specs.rst in ROCm's documentation, where it has them.
// Clocks and memory rates are nominal peaks. The fabric's rate is memory's
// where there is no Infinity Cache, and otherwise a guess at what it sustains.
// clang-format off
static const Rates rates[] = {
    {"gfx908",  1.5, 8,  64, 128, 1230, 1230},
    {"gfx90a",  1.7, 8,  64, 128, 1640, 1640},
    {"gfx942",  2.1, 4, 128, 128, 1100,  660},
    {"gfx950",  2.4, 4, 128, 256, 1300, 1000},
    {"gfx1030", 2.3, 4, 128, 256, 1800,  580},
    {"gfx1031", 2.6, 3, 128, 256, 1300,  380},
    {"gfx1032", 2.6, 2, 128, 256,  900,  280},
    {"gfx1100", 2.5, 6, 128, 256, 3000,  960},
    {"gfx1101", 2.4, 4, 128, 256, 2000,  620},
    {"gfx1102", 2.6, 2, 128, 256,  900,  290},
    {"gfx1150", 2.9, 2, 128, 256,  120,  120},
    {"gfx1151", 2.9, 2, 128, 256, 1000,  260},
    {"gfx1200", 3.1, 4, 128, 256, 1300,  320},
    {"gfx1201", 3.0, 8, 128, 256, 2500,  640},
};
// clang-format on

const Rates &wavetune::ratesOf(const Processor &processor) {
  for (const Rates &row : rates)
    if (row.processor == processor.name)
      return row;
  llvm::reportFatalInternalError("no rates for " + processor.name);
}
