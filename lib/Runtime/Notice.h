// A line for the user, from any thread or process of a run.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_LIB_RUNTIME_NOTICE_H
#define WAVETUNE_LIB_RUNTIME_NOTICE_H

#include <cstdio>
#include <string>
#include <unistd.h>

namespace wavetune {

/// On a terminal, it takes the place of the progress bar.
inline void printNotice(const std::string &line) {
  std::string text = (isatty(STDERR_FILENO) ? "\r\x1b[K" : "") + line + "\n";
  std::fputs(text.c_str(), stderr);
}

} // namespace wavetune

#endif // WAVETUNE_LIB_RUNTIME_NOTICE_H
