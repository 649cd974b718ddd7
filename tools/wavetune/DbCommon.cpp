// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "DbCommon.h"

#include "Inputs.h"

#include "wavetune/Database/JsonLines.h"

using namespace wavetune;

Expected<std::optional<Family>> wavetune::readFamily(const Arguments &args) {
  if (!args.has(OPT_family))
    return std::nullopt;
  return asUsageError(parseFamily(args.value(OPT_family)));
}

Expected<std::optional<Target>>
wavetune::readTargetIfGiven(const Arguments &args) {
  if (!args.has(OPT_target) && !args.has(OPT_num_cu) && !args.has(OPT_num_xcd))
    return std::nullopt;
  return readTarget(args);
}

Row wavetune::keyRow(const Target &target, const GemmProblem &problem,
                     Family family) {
  Row row{{"target", target.str()},
          {"problem", problem.key()},
          {"family", toString(family)}};
  if (std::optional<int> count = target.numCu())
    row["num_cu"] = *count;
  if (std::optional<int> count = target.numXcd())
    row["num_xcd"] = *count;
  return row;
}

Row wavetune::kernelRow(const KernelEntry &entry) {
  return std::move(
      *cantFail(llvm::json::parse(toJsonLine(entry))).getAsObject());
}

ArrayRef<StringRef> wavetune::kernelColumns() {
  static const StringRef columns[] = {"target",  "num_cu",       "num_xcd",
                                      "kernel",  "waves_per_eu", "max_threads",
                                      "speedup", "origin"};
  return columns;
}

Row wavetune::trialRow(const Trial &trial) {
  Row row = keyRow(trial.target, trial.problem, trial.family);
  row["params"] = trial.params;
  if (!trial.failure.empty())
    row["failure"] = trial.failure;
  if (trial.microseconds) {
    row["us"] = *trial.microseconds;
    row["tflops"] = trial.problem.flops() / *trial.microseconds * 1e-6;
  }
  if (trial.spread)
    row["spread"] = *trial.spread;
  row["winner"] = trial.winner;
  row["origin"] = toString(trial.origin);
  row["caches"] = toString(trial.caches);
  row["created"] = trial.created;
  row["generator"] = trial.generator;
  row["compiler"] = trial.compiler;
  row["runtime"] = trial.runtime;
  return row;
}

Row wavetune::otherRow(const OtherEntry &entry) {
  Row row = keyRow(entry.target, GemmProblem(), Family::RocMlir);
  row["problem"] = entry.testVector;
  row["params"] = entry.params;
  if (entry.tflops)
    row["tflops"] = *entry.tflops;
  row["origin"] = toString(Origin::Imported);
  row["created"] = entry.created;
  row["compiler"] = entry.compiler;
  return row;
}

void UnusableTrials::check(const Trial &trial) {
  if (trial.family != Family::Wavetune || !trial.failure.empty())
    return;
  Error error = usableParams(trial, trial.target, trial.problem).takeError();
  if (error && ++count == 1)
    first = llvm::formatv("'{0}' on {1}: {2}", trial.problem.key(),
                          trial.target.describe(), toString(std::move(error)));
  else
    consumeError(std::move(error));
}

void UnusableTrials::warn() const {
  if (count > 0)
    reportWarning(llvm::formatv(
        "lookups will pass over {0} with unusable "
        "parameters; the first is for {1}",
        count == 1 ? "1 trial" : std::to_string(count) + " trials", first));
}

int64_t wavetune::warnOfUnusable(ArrayRef<Trial> trials) {
  UnusableTrials unusable;
  for (const Trial &trial : trials)
    unusable.check(trial);
  unusable.warn();
  return unusable.count;
}
