// Variants as points of the tuning loop, with the guard as last stage.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "VariantSpace.h"
#include "wavetune/Database/Standing.h"
#include "wavetune/Support/Files.h"
#include "wavetune/Support/Statistics.h"
#include "wavetune/Tuner/Loop.h"

#include "llvm/Support/FileSystem.h"

#include <cmath>
#include <set>

using namespace wavetune;

constexpr size_t usualBudget = 100, builtInDryRun = 64;

/// What the search goes by. The guard would refuse a variant that slows a
/// workload.
static std::optional<double> scoreOf(const SweepTrial &trial) {
  double harm = std::max(1.0, trial.worst.value_or(1));
  return trial.cost ? std::optional(*trial.cost * harm * harm) : std::nullopt;
}

/// A compiler's first error, or else the first line.
static StringRef causeIn(StringRef failure) {
  for (StringRef line : llvm::split(failure, '\n'))
    if (line.contains("error: "))
      return line;
  return failure.split('\n').first;
}

namespace {
class VariantSearch final : public Tunable {
public:
  VariantSearch(const SweepSpec &spec, const SweepOptions &options,
                Variants &variants, bool resumes)
      : spec(spec), options(options), variants(variants), resumes(resumes),
        space(spec.space, variants, options.seed),
        context(digestOf(variants.context)) {}

  Expected<std::vector<SweptKernel>> run();

private:
  size_t spaceSize() const override { return space.size(); }
  const History &history() const override { return past; }
  bool runsOnHost() const override { return variants.buildsInPlace; }
  CompilePool::Pending build(size_t index) override {
    return variants.build(space[index]);
  }
  std::string identity(const Built &built) const override {
    return built.reply.blobs.front();
  }
  Error prepare() override { return Error::success(); }
  Expected<Outcome> measure(const Built &built,
                            std::optional<double> toBeat) override;
  Error store(ArrayRef<Result> results, std::optional<size_t>) override;

  Expected<std::vector<PriorTrials>> recall();
  Expected<SweepTrial> tryVariant(size_t index, std::optional<double> toBeat);
  Expected<GuardResult> confirm(ArrayRef<size_t> finalists);
  CandidateResult resultOf(size_t index) const;
  bool contradictsRecalled(ArrayRef<size_t> finalists,
                           const GuardResult &result) const;

  const SweepSpec &spec;
  const SweepOptions &options;
  Variants &variants;
  bool resumes;
  VariantSpace space;
  std::string context;
  History past;
  std::optional<Database> database;
  std::map<size_t, SweepTrial> trials;
  std::set<size_t> copies, recalled;
  /// On each workload, as this run has found them.
  std::vector<double> untunedCosts;
};
} // namespace

/// Trials in this very setting are results, and those of the same kernel in
/// others are priors.
Expected<std::vector<PriorTrials>> VariantSearch::recall() {
  std::vector<PriorTrials> priors;
  if (!llvm::sys::fs::exists(options.database))
    return priors;
  WT_TRY(database, Database::openForWriting(options.database));
  WT_TRY(std::vector<KernelEntry> stored, database->allKernelEntries());
  const KernelEntry &own = variants.entries.front();
  llvm::erase_if(stored, [&](const KernelEntry &each) {
    return !each.trial || each.kernel != own.kernel ||
           isScripted(each) > isScripted(own) ||
           mayBeMachinesFault(each.trial->failure);
  });
  std::ranges::sort(stored, std::greater(), &KernelEntry::created);
  llvm::StringMap<size_t> settings;
  for (const KernelEntry &each : stored) {
    const SweepTrial &trial =
        *each.trial; // NOLINT(bugprone-unchecked-optional-access)
    std::optional<size_t> index = space.find(each.parameters);
    if (resumes && index && each.target == own.target &&
        each.runtime == own.runtime && trial.context == context) {
      // Any other failure may have had a cause that is gone.
      if (trial.cost || StringRef(trial.failure).contains("wrong output")) {
        trials.try_emplace(*index, trial);
        recalled.insert(*index);
      }
      continue;
    }
    auto [setting, isNew] = settings.try_emplace(
        each.target.describe() + trial.context + each.runtime, priors.size());
    if (isNew)
      priors.push_back({{.parameters = spec.space.parameters.size() +
                                       variants.pairs.size()}});
    if (PriorTrials &prior = priors[setting->second];
        space.addRow(each.parameters, prior.points))
      prior.times.push_back(scoreOf(trial));
  }
  for (const auto &[index, trial] : trials) {
    past.results.push_back({index, {.failure = trial.failure}});
    if (std::optional<double> score = scoreOf(trial))
      past.results.back().outcome.timing = Timing{*score};
  }
  if (!trials.empty())
    options.report(llvm::formatv("{0}: resuming from {1} stored trials",
                                 own.kernel, trials.size()));
  else if (!priors.empty())
    options.report(
        llvm::formatv("{0}: starting from the trials of {1} other sweep(s)",
                      own.kernel, std::min(priors.size(), maxPriors)));
  return priors;
}

/// One that may win gets three samples, unless they are dear beside its build.
Expected<SweepTrial> VariantSearch::tryVariant(size_t index,
                                               std::optional<double> toBeat) {
  constexpr double hopeless = 1.5;
  std::vector<std::vector<double>> samples(variants.workloads.size());
  std::vector<double> costs(samples.size());
  SweepTrial trial = {context};
  for (int round = 0; round < 3; ++round) {
    auto start = std::chrono::steady_clock::now();
    for (auto [workload, own] : llvm::enumerate(samples)) {
      WT_TRY(Sample sample, variants.sample(space[index], workload));
      if (!sample.failure.empty())
        return SweepTrial{context, "fails on '" + variants.workloads[workload] +
                                       "': " + sample.failure};
      own.push_back(sample.cost);
      costs[workload] = *llvm::min_element(own);
    }
    trial.cost = geometricMean(costs);
    if ((toBeat && trial.cost > hopeless * *toBeat) ||
        (variants.buildsInPlace &&
         4 * (std::chrono::steady_clock::now() - start) > variants.buildTime))
      break;
  }
  if (index == 0)
    untunedCosts = costs;
  for (auto [own, untuned] : llvm::zip(costs, untunedCosts))
    if (costs.size() > 1)
      trial.worst = std::max(trial.worst.value_or(0), own / untuned);
  return trial;
}

Expected<Outcome> VariantSearch::measure(const Built &built,
                                         std::optional<double> toBeat) {
  WT_TRY(SweepTrial trial, tryVariant(built.point, toBeat));
  if (built.point == 0 && !trial.failure.empty())
    return makeError("the baseline, {0}, {1}", toString(space.valuesAt(0)),
                     trial.failure);
  trials[built.point] = trial;
  std::optional<double> score = scoreOf(trial);
  return score ? Outcome{Timing{*score}} : Outcome{.failure = trial.failure};
}

Error VariantSearch::store(ArrayRef<Result> results, std::optional<size_t>) {
  std::vector<KernelEntry> rows;
  for (const Result &result : results) {
    if (result.sameAs) {
      trials[result.point] = SweepTrial(trials.at(*result.sameAs));
      copies.insert(result.point);
      continue;
    }
    SweepTrial &trial =
        trials.try_emplace(result.point, context, result.outcome.failure)
            .first->second;
    trial.failure =
        llvm::json::fixUTF8(trial.failure.substr(0, maxTrialTextBytes / 4));
    KernelEntry &row = rows.emplace_back(variants.entries.front());
    row.parameters = space.valuesAt(result.point);
    row.created = microsecondsSince1970();
    row.maxThreads.reset();
    row.trial = trial;
    options.report(llvm::formatv(
        "{0}: {1}: {2}", row.kernel, toString(row.parameters),
        trial.cost ? llvm::formatv("{0:f3} times as fast",
                                   trials.at(0).cost.value_or(0) / *trial.cost)
                         .str()
                   : causeIn(trial.failure).str()));
  }
  if (!database) {
    WT_TRY(database, Database::openForWriting(options.database));
  }
  return database->add({}, rows);
}

Expected<GuardResult> VariantSearch::confirm(ArrayRef<size_t> finalists) {
  constexpr int roundsInPlace = 40;
  std::vector<std::string> failures;
  for (size_t index : finalists) {
    WT_TRY(Build built, variants.buildsInPlace ? Build() : build(index).get());
    failures.push_back(built.failure);
  }
  GuardOptions guard = {.tolerance = spec.tolerance};
  guard.maxRounds = spec.maxRounds.value_or(
      variants.buildsInPlace ? roundsInPlace : guard.maxRounds);
  return chooseGuarded(
      finalists.size(), variants.workloads, guard,
      [&](size_t candidate, size_t workload) -> Expected<Sample> {
        if (!failures[candidate].empty())
          return Sample{.failure = failures[candidate]};
        return variants.sample(space[finalists[candidate]], workload);
      });
}

/// For one that the guard has not seen.
CandidateResult VariantSearch::resultOf(size_t index) const {
  const SweepTrial &trial = trials.at(index);
  if (!trial.cost)
    return {.refusal = trial.failure};
  return {.speedup = trials.at(0).cost.value_or(0) / *trial.cost,
          .refusal = copies.contains(index) ? "the same code as another"
                     : trial.worst > 1 + spec.tolerance
                         ? "slower on a workload in the search"
                         : "another value did better"};
}

/// Shows a change that no file does, such as one of the environment.
bool VariantSearch::contradictsRecalled(ArrayRef<size_t> finalists,
                                        const GuardResult &result) const {
  constexpr double slack = 0.2;
  for (auto [index, fresh] :
       llvm::drop_begin(llvm::zip_equal(finalists, result.candidates))) {
    std::optional<double> stored = resultOf(index).speedup;
    if (!recalled.contains(index) || !stored || !fresh.speedup)
      continue;
    double noise = 0;
    for (const WorkloadResult &workload : fresh.workloads)
      noise = std::max(noise, workload.noise.value_or(0) /
                                  workload.speedup.value_or(1));
    if (std::abs(std::log(*fresh.speedup / *stored)) > slack + noise)
      return true;
  }
  return false;
}

static std::vector<SweptKernel> startResults(const Variants &variants) {
  std::vector<SweptKernel> kernels;
  for (const KernelEntry &entry : variants.entries)
    kernels.push_back({.kernel = entry.kernel,
                       .workloads = variants.workloads,
                       .units = variants.units,
                       .hasParameters = true});
  return kernels;
}

static void addOutcome(std::vector<SweptKernel> &kernels, const SweepSpec &spec,
                       const Variants &variants, const Variant &variant,
                       StringRef failure = "") {
  for (auto [index, kernel] : llvm::enumerate(kernels)) {
    kernel.outcomes.push_back(
        {.wavesPerEu = variant.pairs[index],
         .failure = failure.str(),
         .parameters = spec.space.valuesAt(variant.point)});
    variants.describe(variant, index, kernel.outcomes.back());
  }
}

Expected<std::vector<SweptKernel>> VariantSearch::run() {
  GuidedOptions guide = {.seed = options.seed};
  WT_TRY(guide.priors, recall());
  // Every candidate is held against the baseline, so that is never taken on
  // trust.
  llvm::erase_if(past.results,
                 [](const Result &result) { return result.point == 0; });
  size_t budget =
      std::max(past.results.size() + 1, options.budget     ? *options.budget + 1
                                        : options.deadline ? space.size()
                                                           : usualBudget);
  guide.budget = options.budget || !options.deadline ? budget : 0;
  past.staleWinners = {0};
  WT_TRY(Leaderboard board,
         runLoop(*this, *createGuidedStrategy(space.table(), guide),
                 {.budget = budget,
                  .oneAtATime = variants.buildsInPlace,
                  .deadline = options.deadline}));
  if (!trials.contains(0) || !trials.at(0).cost)
    return makeError(
        "the baseline, {0}, was not timed: {1}", toString(space.valuesAt(0)),
        board.effort.timedOut ? "the time was up" : board.firstFailure);
  std::vector<size_t> order = {0};
  llvm::copy_if(board.finalists(), std::back_inserter(order),
                [](size_t index) { return index; });
  options.report(llvm::formatv(
      "{0}: {1} trials{2} among {3} candidates; confirming the best {4}",
      variants.entries.front().kernel,
      board.effort.trials + board.effort.reused,
      board.effort.timedOut ? ", until the time was up," : "", space.size(),
      order.size() - 1));
  WT_TRY(GuardResult result, confirm(order));
  if (contradictsRecalled(order, result)) {
    options.report(
        variants.entries.front().kernel +
        ": the stored trials no longer hold, so the search starts again");
    return VariantSearch(spec, options, variants, /*resumes=*/false).run();
  }
  size_t finalists = order.size();
  for (size_t index : llvm::make_first_range(trials))
    if (!llvm::is_contained(ArrayRef(order).take_front(finalists), index))
      order.push_back(index);
  std::sort(order.begin() + ptrdiff_t(finalists), order.end(),
            [&](size_t a, size_t b) {
              return trials.at(a).cost.value_or(HUGE_VAL) <
                     trials.at(b).cost.value_or(HUGE_VAL);
            });
  std::vector<SweptKernel> kernels = startResults(variants);
  for (size_t index : order)
    addOutcome(kernels, spec, variants, space[index]);
  for (size_t index : ArrayRef(order).drop_front(finalists))
    result.candidates.push_back(resultOf(index));
  for (auto [kernel, known] : llvm::zip_equal(kernels, variants.entries)) {
    KernelEntry &entry = kernel.entry.emplace(known);
    entry.parameters = kernel.outcomes[result.chosen].parameters;
    entry.wavesPerEu = kernel.outcomes[result.chosen].wavesPerEu;
    if (!entry.wavesPerEu)
      entry.maxThreads.reset();
    entry.speedup = result.candidates[result.chosen].speedup;
    entry.created = microsecondsSince1970();
    kernel.result = result;
  }
  return kernels;
}

/// A large space is only listed.
static Expected<std::vector<SweptKernel>>
buildFirst(const SweepSpec &spec, const SweepOptions &options,
           Variants &variants) {
  size_t size = spec.space.size;
  size_t count = std::min(size, options.budget          ? *options.budget + 1
                                : size <= builtInDryRun ? size
                                                        : 1);
  auto variantAt = [&](size_t point) {
    return Variant{
        point, std::vector<std::optional<WavesPerEu>>(variants.pairs.size())};
  };
  std::vector<SweptKernel> kernels = startResults(variants);
  std::deque<CompilePool::Pending> pending;
  for (size_t point = 0; point < count; ++point, pending.pop_front()) {
    while (pending.size() <
           std::min<size_t>(count - point, options.pool->size()))
      pending.push_back(variants.build(variantAt(point + pending.size())));
    WT_TRY(Build built, pending.front().get());
    addOutcome(kernels, spec, variants, variantAt(point), built.failure);
  }
  return kernels;
}

Expected<std::vector<SweptKernel>>
wavetune::searchVariants(const SweepSpec &spec, const SweepOptions &options,
                         Variants &variants) {
  for (KernelEntry &entry : variants.entries) {
    entry.origin = Origin::Measured;
    entry.parameterUse = spec.parameterUse();
  }
  return options.dryRun
             ? buildFirst(spec, options, variants)
             : VariantSearch(spec, options, variants, !options.retune).run();
}
