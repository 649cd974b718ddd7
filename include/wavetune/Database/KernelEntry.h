// A stored waves-per-EU choice, and how a kernel finds its own.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_DATABASE_KERNELENTRY_H
#define WAVETUNE_DATABASE_KERNELENTRY_H

#include "wavetune/Database/Lookup.h"
#include "wavetune/Database/Parameters.h"
#include "wavetune/Database/SweepPoint.h"
#include "wavetune/Target/WavesPerEu.h"

namespace wavetune {

/// What became of one point of a search over parameters.
struct SweepTrial {
  /// A digest of all that its cost depends on, but for the target.
  std::string context;
  /// Empty if it worked.
  std::string failure;
  /// The geometric mean over the workloads.
  std::optional<double> cost;
  /// With several workloads, the greatest of its costs over the untuned ones.
  std::optional<double> worst;

  auto operator<=>(const SweepTrial &) const = default;
};

/// The latest entry under a target and a `kernel` is the one that counts,
/// unless it is scripted and another is not.
struct KernelEntry {
  Target target;
  /// A symbol, a demangled name (with or without parameters), or a glob.
  std::string kernel;
  /// Absent where the kernel is best left alone.
  std::optional<WavesPerEu> wavesPerEu;
  /// The most threads in a block that the kernel is ever launched with, on the
  /// user's word. It tightens the kernel's bound.
  std::optional<int> maxThreads;
  /// The `fingerprintOf` the kernel that was measured; empty if not known.
  std::string fingerprint;
  /// The untuned time over the tuned, as a geometric mean over the workloads.
  std::optional<double> speedup;
  Origin origin = Origin::Manual;
  /// In microseconds since 1970 (UTC).
  int64_t created = 0;
  /// The versions of the compiler that built it, and of the device's runtime.
  std::string compiler;
  std::string runtime;
  /// What the sweep that chose it saw; empty if not known.
  std::vector<SweepPoint> sweep;
  ParameterValues parameters = {};
  ParameterUse parameterUse = ParameterUse::Macros;
  /// Set if this is no entry but a trial. Its waves per EU are then among its
  /// parameters.
  std::optional<SweepTrial> trial = {};

  bool operator==(const KernelEntry &) const = default;
};

/// `MIN,MAX`, or `none` for a kernel that is left alone.
std::string wavesPerEuText(const KernelEntry &entry);
Expected<std::optional<WavesPerEu>> parseWavesPerEuText(StringRef text,
                                                        const Target &target);

/// Fails on an entry that no database holds, such as one with a broken glob.
Error verifyKernelEntry(const KernelEntry &entry);

/// Whether both give a kernel the same attributes.
bool hasSameEffect(const KernelEntry &a, const KernelEntry &b);

/// The order of lists and exports: by key, by age, then by all other fields.
void sortKernelEntries(std::vector<KernelEntry> &entries);

/// Whether `pattern`, as the `kernel` of an entry, names `symbol`.
bool namesKernel(StringRef pattern, StringRef symbol);

struct FoundKernel {
  /// From `Exact` to `SameChip`, or `None` with no entry.
  Match match = Match::None;
  std::optional<KernelEntry> entry;
  /// On a miss, one sentence with the keys that came close; empty for `None`
  /// where none did.
  std::string explanation;
};

/// Picks the most specific of `entries` that names `symbol`. A tie is an error.
Expected<FoundKernel> lookupKernel(ArrayRef<KernelEntry> entries,
                                   const Target &target, StringRef symbol);

/// The entries that count, for every target.
Expected<std::vector<KernelEntry>>
currentKernelEntries(const Database &database);

} // namespace wavetune

#endif // WAVETUNE_DATABASE_KERNELENTRY_H
