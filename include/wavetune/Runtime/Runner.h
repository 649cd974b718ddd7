// Checks and times kernels in a child process, so that a crash or a hang costs
// one candidate.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_RUNTIME_RUNNER_H
#define WAVETUNE_RUNTIME_RUNNER_H

#include "wavetune/Gemm/Plan.h"
#include "wavetune/Runtime/Device.h"
#include "wavetune/Runtime/Timing.h"

#include <memory>

namespace wavetune {

/// Compiled code, and how to start it.
struct Candidate {
  std::string code;
  GemmPlan plan;
};

/// What became of a candidate: a time, or the reason that it has none.
struct Outcome {
  std::optional<Timing> timing;
  std::string failure;
};

/// A `wavetune-runner` process that holds one device. After any failure,
/// the next call starts another. An `Error` from any member means that the
/// device or the problem is at fault, and not a candidate.
class Runner {
public:
  /// `executable` is the path of `wavetune-runner`; `device` is `auto`, `host`
  /// or `hip[:N]`.
  static Expected<std::unique_ptr<Runner>> start(StringRef executable,
                                                 StringRef device);
  virtual ~Runner() = default;

  virtual const DeviceInfo &device() const = 0;

  /// Makes the buffers and the reference for the calls that follow. It fails
  /// if the problem does not fit the device's memory.
  virtual Error prepare(const GemmProblem &problem) = 0;

  /// Checks the candidate's output, and only then times it. Timing stops early
  /// once it is clearly slower than `toBeatMicroseconds`.
  virtual Expected<Outcome>
  measure(const Candidate &candidate,
          std::optional<double> toBeatMicroseconds) = 0;

  /// Checks each candidate, then times them in interleaved order, so that drift
  /// hits all alike. Returns one outcome for each.
  virtual Expected<std::vector<Outcome>>
  race(ArrayRef<Candidate> candidates) = 0;
};

} // namespace wavetune

#endif // WAVETUNE_RUNTIME_RUNNER_H
