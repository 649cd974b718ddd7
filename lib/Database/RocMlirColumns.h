// The columns of rocMLIR's tuning file, in today's order.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_LIB_DATABASE_ROCMLIRCOLUMNS_H
#define WAVETUNE_LIB_DATABASE_ROCMLIRCOLUMNS_H

#include "wavetune/Database/RocMlirTsv.h"

namespace wavetune::tsv {

enum Column : uint8_t {
  Arch,
  NumCus,
  NumChiplets,
  TestVector,
  PerfConfig,
  TFlops,
  TuningSpace,
  CommitId,
  Timestamp,
  Duration,
  /// Also stands for a column that we do not know.
  NumColumns
};

inline constexpr StringRef columnNames[] = {
    "arch",   "numCUs",      "numChiplets", "testVector", "perfConfig",
    "TFlops", "tuningSpace", "commitId",    "timestamp",  "durationSec"};

/// Whether rocmlirTriton has written `row`.
bool isTritons(const TuningRow &row);

/// On RDNA, rocmlirTriton counts pairs of CUs, as HIP does, and rocMLIR counts
/// CUs. Where only one reading gives a known product, that one holds.
int64_t cusMeant(const TuningRow &row, int64_t written);

} // namespace wavetune::tsv

#endif // WAVETUNE_LIB_DATABASE_ROCMLIRCOLUMNS_H
