// Runs one command of a spec as it is written, and reads its figure.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_LIB_OPS_USERKERNEL_COMMAND_H
#define WAVETUNE_LIB_OPS_USERKERNEL_COMMAND_H

#include "Janitor.h"
#include "wavetune/Ops/UserKernel/SweepSpec.h"
#include "wavetune/Search/Guard.h"

#include <map>

namespace wavetune {

struct CommandSetup {
  std::string directory;
  /// Added to our own environment.
  std::map<std::string, std::string> environment;
  double timeoutSeconds = 0;
  /// A directory for the command's output.
  std::string scratch;
  std::unique_ptr<Janitor> janitor;
};

struct CommandResult {
  /// Such as "exited with code 3"; empty on success.
  std::string failure;
  std::string output, errors;
  double seconds = 0;
  bool wasKilled = false;

  /// `failure`, and then the last lines that the command printed.
  std::string explain() const;
};

/// Runs `command` in a process group of its own, all of which ends at the
/// timeout, and once more if something else kills it. It is an `Error` if it
/// cannot start, or if we are interrupted.
Expected<CommandResult> runCommand(const SpecCommand &command,
                                   const CommandSetup &setup,
                                   StringRef input = "");

/// The wall time in seconds, the figure, or the inverse of a figure that should
/// be high. It is an `Error`, and no candidate's fault, if the workload's
/// pattern takes only a part of a number.
Expected<Sample> costOf(const ApplicationWorkload &workload,
                        CommandResult result);

std::string unitOf(const ApplicationWorkload &workload);
/// Turns the costs in `result` back into the user's own figures.
void showOwnFigures(GuardResult &result,
                    ArrayRef<ApplicationWorkload> workloads);

} // namespace wavetune

#endif // WAVETUNE_LIB_OPS_USERKERNEL_COMMAND_H
