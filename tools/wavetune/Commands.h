// The entry point of each command.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_TOOLS_WAVETUNE_COMMANDS_H
#define WAVETUNE_TOOLS_WAVETUNE_COMMANDS_H

#include "Arguments.h"

namespace wavetune {

/// `main` prints the error. The exit code is 2 for a `UsageError`, else 1.
#define COMMAND(name, ...) Error run##name(const Arguments &args);
#include "Commands.def"

} // namespace wavetune

#endif // WAVETUNE_TOOLS_WAVETUNE_COMMANDS_H
