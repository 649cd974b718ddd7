// Holds a file in the program.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_SUPPORT_EMBED_H
#define WAVETUNE_SUPPORT_EMBED_H

#include "llvm/ADT/StringRef.h"

/// Defines `StringRef function()`. `name` must be unique in the program.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define WT_EMBED(function, name, path)                                         \
  asm(".pushsection .rodata\n"                                                 \
      ".balign 16\n"                                                           \
      "wavetune_" #name "Begin:\n"                                             \
      ".incbin \"" path "\"\n"                                                 \
      "wavetune_" #name "End:\n"                                               \
      ".popsection");                                                          \
  [[gnu::visibility("hidden")]] extern const char name##Begin[] asm(           \
      "wavetune_" #name "Begin");                                              \
  [[gnu::visibility("hidden")]] extern const char name##End[] asm(             \
      "wavetune_" #name "End");                                                \
  llvm::StringRef function() {                                                 \
    return {name##Begin, size_t(name##End - name##Begin)};                     \
  }
// NOLINTEND(bugprone-macro-parentheses)

#endif // WAVETUNE_SUPPORT_EMBED_H
