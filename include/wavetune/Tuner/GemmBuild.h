// Both ends of the request that has a GEMM compiled in another process.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_TUNER_GEMMBUILD_H
#define WAVETUNE_TUNER_GEMMBUILD_H

#include "wavetune/Runtime/Runner.h"
#include "wavetune/Support/Worker.h"

namespace wavetune {

Message makeGemmRequest(const GemmProblem &problem, const GemmParams &params,
                        const Target &target);

/// Compiles what `makeGemmRequest` asks for.
Expected<Message> answerGemmRequest(const Message &request);

/// The code in a reply, ready for a `Runner`.
Candidate candidateFrom(const Message &reply, const GemmProblem &problem,
                        const GemmParams &params, const Target &target);

/// How many registers the kernels in a reply spill to memory.
int64_t spillsOf(const Message &reply);

} // namespace wavetune

#endif // WAVETUNE_TUNER_GEMMBUILD_H
