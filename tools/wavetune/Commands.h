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

struct Command {
  StringRef name, operands, summary, example;
  CommandId id;
  Error (*run)(const Arguments &);
};

inline const std::initializer_list<Command> commands = {
#define COMMAND(name, words, operands, summary, example, ...)                  \
  {words, operands, summary, example, name##Command, run##name},
#include "Commands.def"
};

} // namespace wavetune

#endif // WAVETUNE_TOOLS_WAVETUNE_COMMANDS_H
