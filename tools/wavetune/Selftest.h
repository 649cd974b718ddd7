// The steps of `wavetune selftest`, and its report.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_TOOLS_WAVETUNE_SELFTEST_H
#define WAVETUNE_TOOLS_WAVETUNE_SELFTEST_H

#include "Testbed.h"

namespace wavetune::selftest {

/// What a step saw.
struct Finding {
  enum Verdict : uint8_t { Pass, Skip, Fail } verdict = Pass;
  std::string detail;
};

template <typename... Args>
Finding found(Finding::Verdict verdict, const char *format, Args &&...args) {
  return {verdict, llvm::formatv(format, std::forward<Args>(args)...).str()};
}

struct Step {
  /// `group`, or `group/case`.
  std::string name;
  /// An error is a failure.
  std::function<Expected<Finding>(Runner &, CompilePool &)> run;
  /// The GEMM and the parameters, if the step is about one kernel.
  std::string problem = "", params = "";
};

struct StepResult {
  Step step;
  Finding finding;
  double seconds = 0;
};

Step detectionStep(int ordinal);
/// One step for each type, layout and kernel feature that `target` has.
Expected<std::vector<Step>> kernelSteps(const Target &target);
std::vector<Step> timerSteps(const Target &target);
Step tuneStep();

/// Builds a kernel, checks it against the reference, and times it; see
/// `Runner::measure`.
Expected<Timing> runGemm(Runner &runner, CompilePool &pool,
                         const GemmProblem &problem, const GemmParams &params,
                         std::optional<double> toBeatMicroseconds = {});

/// Prints the text for a bug report, or a row for each step with `--json`.
/// `device` is absent if it could not be opened.
void printReport(const Arguments &args, const std::optional<DeviceInfo> &device,
                 ArrayRef<StepResult> results);

/// `pass`, `skip` or `fail`.
StringRef toString(Finding::Verdict verdict);

} // namespace wavetune::selftest

#endif // WAVETUNE_TOOLS_WAVETUNE_SELFTEST_H
