// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "wavetune/Driver/SweepRun.h"

#include "llvm/ADT/StringExtras.h"

using namespace wavetune;
namespace json = llvm::json;

static std::vector<std::string> namesOf(ArrayRef<WavesPerEu> pairs) {
  std::vector<std::string> names;
  for (WavesPerEu pair : pairs)
    names.push_back(pair.str());
  return names;
}

void wavetune::reportPairs(const SweptKernel &kernel) {
  size_t pairs = 0, built = 0, distinct = 0;
  for (const SweepOutcome &outcome : kernel.outcomes) {
    pairs += outcome.pairs.size();
    if (!outcome.failure.empty())
      continue;
    built += outcome.pairs.size();
    distinct += outcome.wavesPerEu.has_value();
  }
  llvm::errs() << llvm::formatv(
      "{0}: {1} pairs: {2} distinct from the untuned kernel, {3} collapsed",
      kernel.kernel, pairs + kernel.dropped.size(), distinct, built - distinct);
  if (built < pairs)
    llvm::errs() << ", " << pairs - built << " failed";
  if (!kernel.dropped.empty())
    llvm::errs() << ", " << kernel.dropped.size() << " dropped by LLVM";
  llvm::errs() << '\n';
  if (kernel.whyDropped)
    reportWarning(llvm::formatv(
        "waves-per-eu {0} would have no effect on '{1}': {2}\nnote: {3}",
        llvm::join(namesOf(kernel.dropped), " "), kernel.kernel,
        kernel.whyDropped->cause, kernel.whyDropped->cure));
}

static Row describe(const SweptKernel &kernel, const SweepOutcome &outcome) {
  Row row{{"kernel", textField(kernel.kernel)},
          {"waves_per_eu", nullptr},
          {"pairs", namesOf(outcome.pairs)}};
  if (kernel.hasParameters ||
      (kernel.entry && !kernel.entry->parameters.empty()))
    row["parameters"] = toJson(kernel.hasParameters ? outcome.parameters
                                                    : kernel.entry->parameters);
  if (outcome.wavesPerEu) {
    row["waves_per_eu"] = outcome.wavesPerEu->str();
  } else if (&outcome == kernel.outcomes.data()) {
    row["dropped"] = namesOf(kernel.dropped);
    if (!kernel.own.empty())
      row["in_source"] = textField(kernel.own);
  }
  if (const std::optional<KernelFacts> &facts = outcome.facts) {
    row["symbol"] = textField(facts->symbol);
    row["vgprs"] = facts->vgprs;
    row["sgprs"] = facts->sgprs;
    row["spills"] = facts->spills;
    row["lds_bytes"] = facts->ldsBytes;
    row["scratch_bytes"] = facts->scratchBytes;
    row["occupancy"] = facts->occupancy;
    if (!facts->limitedBy.empty())
      row["limited_by"] = facts->limitedBy;
  }
  if (!outcome.failure.empty())
    row["reason"] = textField(outcome.failure);
  return row;
}

static void addResult(Row &row, const SweptKernel &kernel,
                      const GuardResult &result, size_t index) {
  const CandidateResult &candidate = result.candidates[index];
  row["chosen"] = index == result.chosen;
  row["speedup"] = candidate.speedup;
  if (!candidate.refusal.empty())
    row["reason"] = textField(candidate.refusal);
  json::Array workloads;
  for (auto [name, unit, measured] :
       llvm::zip(kernel.workloads, kernel.units, candidate.workloads))
    workloads.push_back(Row{{"workload", textField(name)},
                            {"cost", measured.cost},
                            {"unit", textField(unit)},
                            {"speedup", measured.speedup},
                            {"noise", measured.noise},
                            {"samples", measured.samples}});
  row["workloads"] = std::move(workloads);
}

std::vector<Row> wavetune::sweepRows(ArrayRef<SweptKernel> kernels,
                                     const Target &target, StringRef runtime) {
  std::vector<Row> rows;
  for (const SweptKernel &kernel : kernels) {
    for (auto [index, outcome] : llvm::enumerate(kernel.outcomes)) {
      Row row = describe(kernel, outcome);
      row["target"] = target.str();
      if (kernel.result)
        addResult(row, kernel, *kernel.result, index);
      if (!runtime.empty())
        row["runtime"] = textField(runtime);
      rows.push_back(std::move(row));
    }
  }
  return rows;
}
