// What every entry point does first: lock, log, and fail if it must.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_TEST_STANDIN_CALL_H
#define WAVETUNE_TEST_STANDIN_CALL_H

#include "Gpu.h"

/// Its argument, if any, is added to the call's line in the log.
#define ENTER(...)                                                             \
  std::scoped_lock lock(gpu().mutex);                                          \
  logCall(__func__ __VA_OPT__(, ) __VA_ARGS__);                                \
  if (Status status = gpu().enter(__func__))                                   \
  return status

namespace wavetune::standin {

inline Gpu &gpu() { return Gpu::get(); }

void logCall(StringRef name, const llvm::Twine &details = "");
/// `stream=N`, where the null stream is 0 and others count from 1.
std::string nameOf(const Stream *stream);

} // namespace wavetune::standin

#endif // WAVETUNE_TEST_STANDIN_CALL_H
