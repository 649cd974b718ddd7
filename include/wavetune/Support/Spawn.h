// Starts a program in a process group of its own.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_SUPPORT_SPAWN_H
#define WAVETUNE_SUPPORT_SPAWN_H

#include "wavetune/Support/Error.h"

#include "llvm/Support/Errno.h"

#include <spawn.h>

namespace wavetune {

/// Such a program gets no Ctrl-C, and its children can be ended with it. This
/// destroys `actions`. An error holds only the system's words.
inline Expected<pid_t> spawnInGroup(const char *const *words,
                                    char *const *variables,
                                    posix_spawn_file_actions_t &actions) {
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
  pid_t pid = 0;
  int code = posix_spawnp(&pid, words[0], &actions, &attributes,
                          const_cast<char *const *>(words), variables);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (code != 0)
    return llvm::createStringError(llvm::sys::StrError(code));
  return pid;
}

} // namespace wavetune

#endif // WAVETUNE_SUPPORT_SPAWN_H
