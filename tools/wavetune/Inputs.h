// What the options that several commands share stand for.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_TOOLS_WAVETUNE_INPUTS_H
#define WAVETUNE_TOOLS_WAVETUNE_INPUTS_H

#include "Arguments.h"

#include "wavetune/Driver/KernelChoice.h"
#include "wavetune/Driver/Testbed.h"
#include "wavetune/Ops/Gemm/Config.h"
#include "wavetune/Report/Baseline.h"
#include "wavetune/Tuner/TimeLimit.h"

namespace wavetune {

/// The types of `--data-type`.
Expected<SmallVector<DataType>> readTypes(const Arguments &args);

/// The flags of every `--defaults`.
Expected<std::string> readDefaults(const Arguments &args);

/// The distinct problems of every `-c` and `--config`, with ranges cut into
/// their buckets. There is at least one, unless `--shard` leaves none.
Expected<ProblemList> readProblems(const Arguments &args);

/// The same with whole ranges, for commands that write code. `--strict` refuses
/// a list of which a GEMM was left out.
Expected<ProblemList> readProblemsToBuild(const Arguments &args);

/// As `readProblems`, but none if there is neither `-c` nor `--config`.
Expected<ProblemList> readProblemsIfGiven(const Arguments &args);

/// `--target`, which must be given, with `--num-cu` and `--num-xcd`.
Expected<Target> readTarget(const Arguments &args);

/// As `readTarget`, but every `--target` counts, and not only the last.
Expected<std::vector<Target>> readTargets(const Arguments &args);

/// `--db`, else `WAVETUNE_DB`, else `wavetune.db`.
std::string readDatabasePath(const Arguments &args);

/// Fails if `-o` names the file `input`.
Error checkNotOutput(const Arguments &args, StringRef input);

enum class OutputKind : uint8_t { Other, JsonLines, TuningFile };

/// Fails if the file that `-o` names is one of the command's inputs, is a
/// database, or lies in no directory. One export may replace another.
Error checkOutputFile(const Arguments &args,
                      OutputKind kind = OutputKind::Other);

/// `--seed`, or 0.
Expected<std::optional<TimeLimit>> readTimeLimit(const Arguments &args);
Expected<uint64_t> readSeed(const Arguments &args);

Expected<std::optional<Target>> readTargetIfGiven(const Arguments &args);

/// `--family`, if it is given.
Expected<std::optional<Family>> readFamily(const Arguments &args);

/// Fails if both `-o -` and `--json` are given.
Error checkOneStandardOutput(const Arguments &args);

/// `--baseline`. Warns of results that are left out, and fails if none remains.
Expected<Baseline> loadBaseline(const Arguments &args);

/// `--device`, `--target` and `--threads`.
Expected<DeviceChoice> readDeviceChoice(const Arguments &args);

/// `--params`, `--db` and `--strict`.
Expected<KernelChooser> openChooser(const Arguments &args,
                                    const Target &target);

} // namespace wavetune

#endif // WAVETUNE_TOOLS_WAVETUNE_INPUTS_H
