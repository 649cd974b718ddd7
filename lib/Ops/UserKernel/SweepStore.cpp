// Turns a sweep's result into a database's entries.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "wavetune/Ops/UserKernel/Sweep.h"
#include "wavetune/Support/Statistics.h"

using namespace wavetune;

/// An older entry that names the kernel more closely would win over the result.
static void warnIfShadowed(const SweptKernel &kernel,
                           ArrayRef<KernelEntry> stored) {
  const std::optional<KernelFacts> &facts = kernel.outcomes.front().facts;
  if (!kernel.entry || !facts)
    return;
  Expected<FoundKernel> found =
      lookupKernel(stored, kernel.entry->target, facts->symbol);
  if (!found)
    return reportWarning(toString(found.takeError()));
  const std::optional<KernelEntry> &winner = found->entry;
  if (winner && !hasSameEffect(*winner, *kernel.entry))
    reportWarning(llvm::formatv(
        "builds will not get the result for '{0}': the entry for '{1}' on {2} "
        "wins, with {3}\nnote: sweep the kernel under that name, or change "
        "that entry with 'wavetune db set'",
        kernel.kernel, winner->kernel, winner->target.describe(),
        wavesPerEuText(*winner)));
}

/// The geometric mean over the workloads, if each has a time.
static std::optional<double> meanMicroseconds(const CandidateResult &candidate,
                                              ArrayRef<std::string> units) {
  std::vector<double> costs;
  for (auto [workload, unit] : llvm::zip(candidate.workloads, units)) {
    std::optional<double> cost = workload.cost;
    if (!cost || unit != "us")
      return std::nullopt;
    costs.push_back(*cost);
  }
  return geometricMean(costs);
}

static std::vector<SweepPoint> pointsOf(const SweptKernel &kernel) {
  std::vector<SweepPoint> points;
  if (!kernel.result || kernel.hasParameters)
    return points;
  for (auto [outcome, candidate] :
       llvm::zip(kernel.outcomes, kernel.result->candidates)) {
    const std::optional<WavesPerEu> &pair = outcome.wavesPerEu;
    SweepPoint &point = points.emplace_back(
        SweepPoint{.pair = pair ? pair->str() : "none",
                   .speedup = candidate.speedup,
                   .microseconds = meanMicroseconds(candidate, kernel.units)});
    if (const std::optional<KernelFacts> &facts = outcome.facts) {
      point.occupancy = facts->occupancy;
      point.spills = facts->spills;
    }
  }
  return points;
}

Error wavetune::storeSweep(StringRef path, ArrayRef<SweptKernel> kernels) {
  std::vector<KernelEntry> entries;
  std::string summary;
  for (const SweptKernel &kernel : kernels) {
    if (!kernel.entry)
      continue;
    KernelEntry &entry = entries.emplace_back(*kernel.entry);
    entry.sweep = pointsOf(kernel);
    std::string choice = toString(entry.parameters);
    if (entry.wavesPerEu)
      choice += (choice.empty() ? "" : " and waves per EU ") +
                entry.wavesPerEu->str();
    summary +=
        llvm::formatv("{0}: stored {1} in {2}\n", kernel.kernel,
                      choice.empty() ? "\"leave it alone\"" : choice, path);
    if (entry.wavesPerEu && !kernel.own.empty())
      summary += llvm::formatv("note: the source's own {0} shadows it; remove "
                               "that, or build with WAVETUNE_OVERRIDE=1\n",
                               kernel.own);
  }
  if (entries.empty())
    return Error::success();
  WT_TRY(Database database, Database::openForWriting(path));
  WT_CHECK(database.add({}, entries));
  llvm::errs() << summary;
  WT_TRY(std::vector<KernelEntry> stored, currentKernelEntries(database));
  for (const SweptKernel &kernel : kernels)
    warnIfShadowed(kernel, stored);
  return Error::success();
}
