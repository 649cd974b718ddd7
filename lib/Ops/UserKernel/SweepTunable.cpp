// A kernel's outcomes as points of the tuning loop, with the guard as last
// stage.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "SweepPairs.h"

#include "wavetune/Database/Standing.h"
#include "wavetune/Search/Guided.h"
#include "wavetune/Support/Statistics.h"
#include "wavetune/Tuner/Loop.h"

#include <cmath>
#include <map>

using namespace wavetune;

/// The outcomes that go to the guard, each with its failure if it has one.
using Picked = std::map<size_t, std::string>;

/// The strategy over `outcomes`, of which the first is the untuned kernel.
static std::unique_ptr<Strategy> strategyFor(ArrayRef<SweepOutcome> outcomes,
                                             size_t budget, uint64_t seed) {
  int most = 1;
  for (const SweepOutcome &outcome : outcomes)
    most = std::max(most, outcome.wavesPerEu.value_or(WavesPerEu()).max);
  PointTable table = {.parameters = 4};
  GuidedOptions guide = {.seed = seed, .budget = budget + 1};
  for (const SweepOutcome &outcome : outcomes) {
    WavesPerEu pair = outcome.wavesPerEu.value_or(WavesPerEu{1, most});
    KernelFacts facts = outcome.facts.value_or(KernelFacts());
    table.values.insert(table.values.end(),
                        {double(pair.min), double(pair.max),
                         double(facts.vgprs), double(facts.spills)});
    // All that is known beforehand is that spills seldom pay.
    guide.estimates.push_back(1 + std::log1p(double(facts.spills)));
  }
  return createGuidedStrategy(table, guide);
}

/// The outcome that holds the pair of a stale entry for the kernel, or 0.
static size_t staleWinner(const SweptKernel &kernel,
                          const SweepOptions &options) {
  for (const KernelEntry &entry : options.stored) {
    if (entry.kernel != kernel.kernel || whyStale(entry).empty() ||
        relate(entry.target, options.target) == Relation::Unrelated)
      continue;
    for (auto [index, outcome] : llvm::enumerate(kernel.outcomes))
      if (llvm::is_contained(outcome.pairs, entry.wavesPerEu))
        return index;
  }
  return 0;
}

namespace {

/// Its points are built already, since only that shows which pairs differ.
class SweepTunable final : public Tunable {
public:
  SweepTunable(const SweptKernel &kernel, const SweepOptions &options,
               TakeSample take)
      : kernel(kernel), take(take) {
    past.staleWinners = {0, staleWinner(kernel, options)};
    for (auto [point, outcome] : llvm::enumerate(kernel.outcomes)) {
      if (outcome.failure.empty())
        continue;
      past.results.push_back({point, {.failure = outcome.failure}});
      picked[point] = outcome.failure;
    }
  }

  size_t spaceSize() const override { return kernel.outcomes.size(); }
  const History &history() const override { return past; }
  bool runsOnHost() const override { return false; }
  CompilePool::Pending build(size_t) override {
    return std::async(std::launch::deferred,
                      []() -> Expected<Build> { return Build(); });
  }
  std::string identity(const Built &built) const override {
    return std::to_string(built.point);
  }
  Error prepare() override { return Error::success(); }

  /// The geometric mean of one sample on each workload.
  Expected<Outcome> measure(const Built &built,
                            std::optional<double>) override {
    // The guard reports an untuned kernel that fails.
    if (!picked[0].empty())
      return Outcome{.failure = picked[0]};
    std::vector<double> costs;
    for (size_t workload = 0; workload < kernel.workloads.size(); ++workload) {
      WT_TRY(Sample sample, take(built.point, workload));
      if (!sample.failure.empty())
        return Outcome{.failure = sample.failure};
      costs.push_back(sample.cost);
    }
    return Outcome{Timing{geometricMean(costs).value_or(0)}};
  }

  Error store(ArrayRef<Result> results, std::optional<size_t>) override {
    for (const Result &result : results)
      picked[result.point] = result.outcome.failure;
    return Error::success();
  }

  Picked picked;

private:
  const SweptKernel &kernel;
  TakeSample take;
  History past;
};

} // namespace

Expected<GuardResult> wavetune::chooseWithinBudget(const SweptKernel &kernel,
                                                   const SweepOptions &options,
                                                   const GuardOptions &guard,
                                                   TakeSample take) {
  size_t built = llvm::count_if(kernel.outcomes, [](const SweepOutcome &one) {
    return one.wavesPerEu && one.failure.empty();
  });
  size_t budget = std::min(built, options.budget.value_or(built));
  if (budget == built && !options.deadline)
    return chooseGuarded(kernel.outcomes.size(), kernel.workloads, guard, take);

  SweepTunable tunable(kernel, options, take);
  size_t trials = 1 + budget + tunable.history().results.size();
  WT_CHECK(
      runLoop(
          tunable, *strategyFor(kernel.outcomes, budget, options.seed),
          {.budget = trials, .oneAtATime = true, .deadline = options.deadline})
          .takeError());
  Picked &picked = tunable.picked;
  auto outcomes = llvm::to_vector(llvm::make_first_range(picked));
  auto takePicked = [&](size_t candidate, size_t workload) -> Expected<Sample> {
    const std::string &failure = picked[outcomes[candidate]];
    if (!failure.empty())
      return Sample{.failure = failure};
    return take(outcomes[candidate], workload);
  };
  WT_TRY(GuardResult guarded,
         chooseGuarded(outcomes.size(), kernel.workloads, guard, takePicked));

  GuardResult result = {.chosen = outcomes[guarded.chosen]};
  result.candidates.resize(kernel.outcomes.size(),
                           {.refusal = "not timed: the budget was spent"});
  for (auto [outcome, candidate] : llvm::zip(outcomes, guarded.candidates))
    result.candidates[outcome] = std::move(candidate);
  return result;
}
