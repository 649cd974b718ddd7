// The SQLite file that rocprofv3 writes by default.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_LIB_FORMATS_ROCPD_H
#define WAVETUNE_LIB_FORMATS_ROCPD_H

#include "wavetune/Support/Csv.h"

namespace wavetune {

/// These give rows with the columns of rocprofv3's CSV files.
Error forEachRocpdCounter(StringRef path,
                          llvm::function_ref<Error(const CsvRow &)> visit);
Error forEachRocpdAgent(StringRef path,
                        llvm::function_ref<Error(const CsvRow &)> visit);

} // namespace wavetune

#endif // WAVETUNE_LIB_FORMATS_ROCPD_H
