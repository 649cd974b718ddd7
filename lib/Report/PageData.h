// What the report's page shows.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_LIB_REPORT_PAGEDATA_H
#define WAVETUNE_LIB_REPORT_PAGEDATA_H

#include "wavetune/Report/Html.h"

#include "llvm/Support/JSON.h"

namespace wavetune {

/// Writes the object that the scripts in `Page/` read.
Error writePageData(llvm::json::OStream &out, const Database &database,
                    const ReportOptions &options);

} // namespace wavetune

#endif // WAVETUNE_LIB_REPORT_PAGEDATA_H
