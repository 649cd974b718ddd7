// The device and the compilers that a command runs kernels with.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_TOOLS_WAVETUNE_TESTBED_H
#define WAVETUNE_TOOLS_WAVETUNE_TESTBED_H

#include "Output.h"

#include "wavetune/Runtime/Runner.h"
#include "wavetune/Tuner/CompilePool.h"

namespace wavetune {

/// The hidden command under which this program is a compile pool's process.
constexpr StringRef compileWorkerCommand = "compile-worker";

/// Whether `--device` is `hip:all`.
bool wantsAllGpus(const Arguments &args);

/// Starts the runner on one device: `auto`, `host` or `hip[:N]`.
Expected<std::unique_ptr<Runner>> startRunnerOn(StringRef device);

/// Starts the runner on `--device`, or on `otherwise` if that is not given.
Expected<std::unique_ptr<Runner>> startRunner(const Arguments &args,
                                              StringRef otherwise = "auto");

/// A pool with a compiler for each core, up to what `devices` keep busy.
CompilePool makeCompilePool(unsigned devices = 1);

/// A device, and the target that its kernels are built for and stored under.
struct Testbed {
  /// Reads `--device`, `--target` and `--threads`.
  static Expected<Testbed> open(const Arguments &args);

  /// Says on standard error which device runs the kernels.
  void announce() const;
  /// `printRows`, with the `runtime` of a GPU and any `reason` added.
  void print(const Arguments &args, ArrayRef<StringRef> columns,
             ArrayRef<Row> rows) const;
  /// The fields that every result about `problem` has.
  Row makeRow(const GemmProblem &problem) const;

  std::unique_ptr<Runner> runner;
  Target target;
  /// `host` or `hip:N`.
  std::string name = "";
};

double teraflops(const GemmProblem &problem, const Timing &timing);

/// Sets the fields `tflops`, `us` and `spread`.
void addTiming(Row &row, const GemmProblem &problem, const Timing &timing);

/// Warns if the threads of `target` cannot each have a CPU.
void warnOfTooFewCores(const Target &target);

} // namespace wavetune

#endif // WAVETUNE_TOOLS_WAVETUNE_TESTBED_H
