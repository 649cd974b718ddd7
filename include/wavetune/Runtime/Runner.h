// Checks and times kernels in a child process, so that a crash or a hang costs
// one candidate.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_RUNTIME_RUNNER_H
#define WAVETUNE_RUNTIME_RUNNER_H

#include "wavetune/Core/Probe.h"
#include "wavetune/Core/Problem.h"
#include "wavetune/Core/Sample.h"
#include "wavetune/Core/Workload.h"
#include "wavetune/Runtime/Device.h"
#include "wavetune/Runtime/Timing.h"

#include <memory>

namespace wavetune {

/// Compiled code, and how to start it.
struct Candidate {
  std::string code;
  LaunchPlan plan;
};

/// What became of a candidate: a time, or the reason that it has none.
struct Outcome {
  std::optional<Timing> timing;
  std::string failure;
};

/// Several builds of a user's kernel, and how to start it.
struct KernelJob {
  /// The code objects. The first is the untuned kernel.
  std::vector<std::string> codes;
  std::string symbol;
  /// The caller has checked their arguments against the kernel's. Each is
  /// passed at the next offset that is a multiple of its size.
  std::vector<KernelWorkload> workloads;
  /// For one launch.
  std::optional<double> timeoutSeconds;
};

/// A kernel that is known to work, and takes a millisecond or two.
struct ReferenceKernel {
  Probe probe;
  std::string code;
};
using MakeReference = std::function<Expected<ReferenceKernel>()>;

/// A `wavetune-runner` process that holds one device. After any failure,
/// the next call starts another. An `Error` from any member means that the
/// device or the problem is at fault, and not a candidate. Each piece of
/// work holds the `DeviceLock`.
class Runner {
public:
  /// `executable` is the path of `wavetune-runner`; `device` is `auto`, `host`
  /// or `hip[:N]`.
  static Expected<std::unique_ptr<Runner>> start(StringRef executable,
                                                 StringRef device);
  virtual ~Runner() = default;

  virtual const DeviceInfo &device() const = 0;

  /// After each failure the reference runs in a new process, and if it keeps
  /// failing too, every member returns `DeviceBroken`. It is also timed now and
  /// then, to warn of drift. Only the first `make` counts, and is called once,
  /// when it is needed.
  virtual void setReference(MakeReference make) = 0;

  /// Makes the buffers and the checker for the calls that follow. It fails
  /// if the problem does not fit the device's memory.
  virtual Error prepare(const AnyProblem &problem) = 0;

  /// Checks the candidate's output, and only then times it. Timing stops early
  /// once it is clearly slower than `toBeatMicroseconds`.
  virtual Expected<Outcome>
  measure(const Candidate &candidate,
          std::optional<double> toBeatMicroseconds) = 0;

  /// Checks each candidate, then times them in interleaved order, so that drift
  /// hits all alike. Returns one outcome for each.
  virtual Expected<std::vector<Outcome>>
  race(ArrayRef<Candidate> candidates) = 0;

  /// Makes the buffers of every workload, and runs the untuned kernel for the
  /// outputs that the others must match. Returns a note on each buffer that is
  /// not compared exactly, for the user to see.
  virtual Expected<std::vector<std::string>> prepareKernel(KernelJob job) = 0;

  /// Adds a candidate to the job, and returns its number. It has a launch for
  /// each workload, with that one's buffers and with its own code.
  virtual size_t addCandidate(std::vector<KernelWorkload> launches) = 0;

  /// The microseconds of one launch on restored buffers.
  /// A candidate's first sample on a workload checks its outputs.
  virtual Expected<Sample> sample(size_t candidate, size_t workload) = 0;

  /// Checks the output of `probe`, whose code this is, and returns the
  /// microseconds of its fastest launch. Whatever was prepared is forgotten.
  virtual Expected<double> timeProbe(const Probe &probe, StringRef code) = 0;
};

/// Holds a device, and checks and times what the parent sends until it goes
/// away. Returns the exit code for `main`.
int serveRunner(char **argv);

} // namespace wavetune

#endif // WAVETUNE_RUNTIME_RUNNER_H
