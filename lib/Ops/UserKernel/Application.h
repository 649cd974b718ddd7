// A user's program, built with the waves per EU that we choose, and run.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_LIB_OPS_USERKERNEL_APPLICATION_H
#define WAVETUNE_LIB_OPS_USERKERNEL_APPLICATION_H

#include "Command.h"
#include "Evidence.h"
#include "wavetune/Database/KernelExport.h"
#include "wavetune/Ops/UserKernel/Sweep.h"

#include <set>

namespace wavetune {

/// A pair for each kernel of the spec; absent where it is untuned.
using Setting = std::vector<std::optional<WavesPerEu>>;

class Application {
public:
  /// Both arguments must outlive it, and the spec must be an application's.
  static Expected<std::unique_ptr<Application>>
  create(const SweepSpec &spec, const SweepOptions &options);

  /// Builds with no kernel tuned and, unless this is a dry run, runs each
  /// workload once. That shows whether it is the run that compiles.
  Error start();

  /// Makes the program hold `setting`, and returns why it does not build, or
  /// nothing. It is an `Error` if there is no evidence that it holds it.
  Expected<std::string> apply(const Setting &setting);
  /// These hold from the next build and run on. At first they are the
  /// baseline's.
  void setParameters(const ParameterValues &values);
  /// A digest of what the last build has made; empty if nothing shows that.
  Expected<std::string> builtDigest() const;
  /// What the last `apply` showed of a kernel.
  const Evidence &evidence(size_t kernel) const { return seen[kernel]; }

  /// Applies `setting` and runs it. The cost is the wall time in seconds, the
  /// figure, or the inverse of a figure that should be high. A failure counts
  /// only if `known`, which has worked before, still does.
  Expected<Sample> sample(const Setting &setting, const Setting &known,
                          size_t workload);

  /// The same, with no such control.
  Expected<Sample> applyAndRun(const Setting &setting, size_t workload);

  /// Puts the exported files back as they were, and builds from them.
  Error restore();

  KernelEntry entryFor(size_t kernel, std::optional<WavesPerEu> pair) const;
  /// Such as "3,4 for 'step'".
  std::string describe(const Setting &setting) const;

private:
  struct ExportedFile {
    std::string path;
    Expected<std::string> (*make)(ArrayRef<KernelEntry>, const ExportOptions &);
    /// Absent if the user had no such file.
    std::optional<std::string> original;
  };

  Application(const SweepSpec &spec, const SweepOptions &options);
  std::vector<KernelEntry> entriesFor(const Setting &setting) const;
  Error stage(ArrayRef<KernelEntry> entries);
  Expected<std::string> build();
  Expected<Sample> run(size_t workload);
  Expected<std::string> runAll();
  Expected<std::vector<Evidence>> look() const;
  Error accept(const Setting &setting);
  Error verify(size_t kernel, const Setting &setting,
               const Evidence &evidence) const;
  Error noEvidence(size_t kernel, const Setting &setting,
                   const Evidence &evidence) const;

  const SweepSpec &spec;
  const ApplicationSpec &application;
  const SweepOptions &options;
  CommandSetup setup;
  std::string databaseFile, receiptFile;
  std::vector<ExportedFile> exported;
  ExportOptions exportOptions;
  std::set<std::string> warned;
  bool compilesInRun = false;
  /// Whether a build may hold something other than what the user had.
  bool disturbed = false;
  std::optional<Setting> current;
  ParameterValues parameters;
  std::vector<Evidence> seen;
  /// The `Evidence::code` that a kernel had under a setting.
  std::map<std::pair<size_t, Setting>, std::string> codes;
};

/// Searches the spec's parameters, and leaves the application with the best.
Expected<SweptKernel> sweepEnvironment(const SweepSpec &spec,
                                       const SweepOptions &options,
                                       Application &application);

} // namespace wavetune

#endif // WAVETUNE_LIB_OPS_USERKERNEL_APPLICATION_H
