// Runs triton_build.py with the user's own Python and Triton.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_LIB_OPS_USERKERNEL_TRITON_H
#define WAVETUNE_LIB_OPS_USERKERNEL_TRITON_H

#include "SourceBuild.h"

namespace wavetune {

/// The script reads `request`, to which this adds the file and the processor.
CompilePool::Pending askTriton(const SourceSpec &source, StringRef directory,
                               const Target &target, CompilePool &pool,
                               llvm::json::Object request);

/// Fails with the script's own message, if it has one.
Expected<llvm::json::Object> tritonAnswer(const Message &reply);

} // namespace wavetune

#endif // WAVETUNE_LIB_OPS_USERKERNEL_TRITON_H
