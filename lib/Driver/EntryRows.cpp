// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "wavetune/Driver/EntryRows.h"

#include "wavetune/Database/JsonLines.h"

using namespace wavetune;

Row wavetune::keyRow(const Target &target, const AnyProblem &problem,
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

static Row rowOf(const auto &record) {
  return std::move(
      *cantFail(llvm::json::parse(toJsonLine(record))).getAsObject());
}

Row wavetune::trialRow(const Trial &trial) {
  Row row = rowOf(trial);
  if (trial.microseconds && trial.problem.isKnown())
    row["tflops"] = trial.problem->flops() / *trial.microseconds * 1e-6;
  return row;
}

Row wavetune::otherRow(const OtherEntry &entry) {
  Row row = rowOf(entry);
  row.erase("test_vector");
  row["problem"] = entry.testVector;
  row["family"] = toString(Family::RocMlir);
  row["origin"] = toString(Origin::Imported);
  return row;
}

Row wavetune::kernelRow(const KernelEntry &entry) {
  Row row = rowOf(entry);
  for (const std::string &name : llvm::make_first_range(entry.parameters))
    row.erase(parameterPrefix.str() + name);
  if (!entry.parameters.empty())
    row["parameters"] = toJson(entry.parameters);
  return row;
}

ArrayRef<StringRef> wavetune::kernelColumns() {
  static const StringRef columns[] = {
      "target",      "num_cu",     "num_xcd", "kernel", "waves_per_eu",
      "max_threads", "parameters", "speedup", "cost",   "origin"};
  return columns;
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
