// The CSV that rocMLIR's `perfRunner.py` and our `bench` write, as a baseline.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_LIB_REPORT_BASELINECSV_H
#define WAVETUNE_LIB_REPORT_BASELINECSV_H

#include "wavetune/Report/Baseline.h"

namespace wavetune {

/// Whether `start`, the beginning of a file, has such a header.
bool looksLikePerfCsv(StringRef start);

Expected<Baseline> readPerfCsv(StringRef path, bool skipBadRows);

} // namespace wavetune

#endif // WAVETUNE_LIB_REPORT_BASELINECSV_H
