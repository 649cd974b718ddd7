// Holds the files that every export needs, so that exporting needs no C
// compiler.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Parts.h"
#include "wavetune/Support/Embed.h"

#define EMBED(name, path) WT_EMBED(wavetune::embedded::name, name, path)

EMBED(types, SOURCES "/Runtime/Types.inc")
EMBED(packageTemplate, SOURCES "/config.cmake.in")
EMBED(callsObject, OBJECTS "/Calls.o")
EMBED(hipObject, OBJECTS "/Hip.o")
EMBED(hostObject, OBJECTS "/Host.o")
