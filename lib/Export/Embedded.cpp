// Holds the files that every export needs, so that exporting needs no C
// compiler.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Parts.h"

// NOLINTBEGIN(bugprone-macro-parentheses)
#define EMBED(name, path)                                                      \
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
  llvm::StringRef wavetune::embedded::name() {                                 \
    return {name##Begin, size_t(name##End - name##Begin)};                     \
  }
// NOLINTEND(bugprone-macro-parentheses)

EMBED(types, SOURCES "/Runtime/Types.inc")
EMBED(packageTemplate, SOURCES "/config.cmake.in")
EMBED(callsObject, OBJECTS "/Calls.o")
EMBED(hipObject, OBJECTS "/Hip.o")
EMBED(hostObject, OBJECTS "/Host.o")
