// Tunes the kernels of an application one after another, and confirms the
// combination.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Application.h"
#include "Command.h"
#include "SweepPairs.h"
#include "wavetune/Support/Interrupt.h"

#include "llvm/ADT/Sequence.h"

using namespace wavetune;

/// A run of an application takes far longer than a launch.
constexpr int defaultRounds = 40;

namespace {
class ApplicationSweep {
public:
  ApplicationSweep(const SweepSpec &spec, const SweepOptions &options,
                   Application &application)
      : spec(spec), options(options),
        workloads(std::get<ApplicationSpec>(spec.mode).workloads),
        application(application), chosen(spec.kernels.size()) {}

  Expected<std::vector<SweptKernel>> run();

private:
  Expected<std::vector<WavesPerEu>> legalPairs(size_t kernel);
  Error survey(size_t kernel);
  Error probe(size_t kernel, const Evidence &untuned);
  Error choose(size_t kernel);
  Error confirm();
  Expected<GuardResult> compare(ArrayRef<Setting> settings,
                                const SweptKernel *kernel = nullptr);
  Error mustApply(const Setting &setting);
  KernelEntry finalEntry(size_t kernel) const;

  const Processor &processor() const { return *options.target.processor(); }
  Setting with(size_t kernel, std::optional<WavesPerEu> pair) const {
    Setting setting = chosen;
    setting[kernel] = pair;
    return setting;
  }
  void report(const llvm::Twine &text) const {
    if (options.report)
      options.report(text);
  }

  const SweepSpec &spec;
  const SweepOptions &options;
  ArrayRef<ApplicationWorkload> workloads;
  Application &application;
  Setting chosen;
  std::vector<SweptKernel> swept;
  /// What the first build showed of each kernel.
  std::vector<Evidence> baseline;
  /// Changes with the code of those kernels.
  std::string program;
};
} // namespace

/// The bounds that candidates get, for each kernel that a name stands for.
static std::vector<KernelBounds> allBounds(const KernelSpec &kernel,
                                           const Evidence &untuned) {
  std::vector<KernelBounds> all;
  for (const Receipt &receipt : untuned.receipts)
    all.push_back(receipt.bounds);
  for (const KernelFacts &facts : untuned.facts)
    all.push_back(
        {.maxThreads = facts.maxBlockSize, .ldsBytes = facts.ldsBytes});
  for (KernelBounds &bounds : all)
    bounds.maxThreads = boundOf(kernel, bounds.maxThreads);
  return all;
}

static std::optional<Dropped> whyAnyDropped(WavesPerEu pair,
                                            const KernelSpec &kernel,
                                            const Evidence &untuned,
                                            const Processor &processor) {
  for (const KernelBounds &bounds : allBounds(kernel, untuned))
    if (std::optional<Dropped> why = whyDropped(pair, bounds, processor))
      return why;
  return std::nullopt;
}

/// Of the kernels that a glob names, the one with the most registers.
static std::optional<KernelFacts> factsOf(const Evidence &evidence) {
  if (evidence.facts.empty())
    return std::nullopt;
  return *std::ranges::max_element(evidence.facts, {}, &KernelFacts::vgprs);
}

Error ApplicationSweep::mustApply(const Setting &setting) {
  WT_TRY(std::string failure, application.apply(setting));
  if (failure.empty())
    return Error::success();
  return makeError("{0}: with {1}, {2}", spec.path,
                   application.describe(setting), failure);
}

Expected<std::vector<WavesPerEu>> ApplicationSweep::legalPairs(size_t kernel) {
  WT_TRY(auto pairs, pairsToTry(spec.kernels[kernel], processor()));
  llvm::erase_if(pairs, [&](WavesPerEu pair) {
    std::optional<Dropped> why = whyAnyDropped(pair, spec.kernels[kernel],
                                               baseline[kernel], processor());
    if (why)
      swept[kernel].dropped.push_back(pair);
    if (!swept[kernel].whyDropped)
      swept[kernel].whyDropped = why;
    return why.has_value();
  });
  return pairs;
}

/// Where every candidate gave the untuned code, a deaf build looks the same as
/// an indifferent kernel. A pair that must change the code tells them apart.
Error ApplicationSweep::probe(size_t kernel, const Evidence &untuned) {
  const KernelSpec &named = spec.kernels[kernel];
  for (WavesPerEu pair : allWavesPerEu(processor())) {
    auto mustChange = [&](const KernelFacts &facts) {
      return exceedsMaximum(facts, pair, processor()) ||
             missesMinimum(facts, pair, processor());
    };
    if (llvm::any_of(untuned.facts, mustChange) &&
        !whyAnyDropped(pair, named, untuned, processor()))
      return mustApply(with(kernel, pair));
  }
  return makeError("{0}: no evidence that values reach '{1}': its code is the "
                   "same for every one\nnote: build with the plugin, which "
                   "leaves a receipt, or take the kernel out of the spec",
                   named.place, named.name);
}

Error ApplicationSweep::survey(size_t kernel) {
  WT_TRY(std::vector<WavesPerEu> pairs, legalPairs(kernel));
  WT_CHECK(mustApply(chosen));
  Evidence untuned = application.evidence(kernel);
  std::vector<SweepOutcome> &outcomes = swept[kernel].outcomes;
  outcomes.push_back({.facts = factsOf(untuned)});
  // With no code to compare, a pair is first built when it is first timed.
  if (untuned.code.empty() && !options.dryRun) {
    for (WavesPerEu pair : pairs)
      outcomes.push_back({.wavesPerEu = pair, .pairs = {pair}});
    return Error::success();
  }

  std::map<std::string, size_t> outcomeOf = {{untuned.code, 0}};
  KernelBounds bounds = allBounds(spec.kernels[kernel], untuned).front();
  bool vouched = false;
  for (auto [index, pair] : llvm::enumerate(pairs)) {
    report(llvm::formatv("{0}: building {1} ({2} of {3})", swept[kernel].kernel,
                         pair.str(), index + 1, pairs.size()));
    WT_TRY(std::string failure, application.apply(with(kernel, pair)));
    Evidence built =
        failure.empty() ? application.evidence(kernel) : Evidence();
    vouched |= !built.receipts.empty() ||
               (failure.empty() && built.code != untuned.code);
    size_t same = outcomes.size();
    if (!built.code.empty())
      same = outcomeOf.try_emplace(built.code, same).first->second;
    if (same == outcomes.size())
      outcomes.push_back(
          {.wavesPerEu = pair, .facts = factsOf(built), .failure = failure});
    addPair(outcomes[same], pair, bounds, processor());
  }
  if (vouched || outcomes.front().pairs.empty())
    return Error::success();
  return probe(kernel, untuned);
}

/// The budget holds if `settings` are the outcomes of `kernel`.
Expected<GuardResult> ApplicationSweep::compare(ArrayRef<Setting> settings,
                                                const SweptKernel *kernel) {
  std::optional<size_t> last;
  auto take = [&](size_t candidate, size_t workload) -> Expected<Sample> {
    std::string name = application.describe(settings[candidate]);
    return options.journal->take(
        llvm::formatv("{0} {1} {2}", program, name, workload), [&] {
          if (std::exchange(last, candidate) != candidate)
            report("timing " + name);
          return application.sample(settings[candidate], settings[0], workload);
        });
  };
  GuardOptions guard = {.tolerance = spec.tolerance,
                        .maxRounds = spec.maxRounds.value_or(defaultRounds)};
  if (kernel)
    return chooseWithinBudget(*kernel, options, guard, take);
  return chooseGuarded(settings.size(), swept.front().workloads, guard, take);
}

Error ApplicationSweep::choose(size_t kernel) {
  SweptKernel &into = swept[kernel];
  std::vector<Setting> settings;
  for (const SweepOutcome &outcome : into.outcomes)
    settings.push_back(with(kernel, outcome.wavesPerEu));
  WT_TRY(GuardResult result, compare(settings, &into));
  showOwnFigures(result, workloads);
  chosen = settings[result.chosen];
  into.result = std::move(result);
  return Error::success();
}

/// Small losses add up over kernels. So the whole is timed afresh against the
/// untuned program, and loses its latest value until it passes.
Error ApplicationSweep::confirm() {
  for (size_t kernel : llvm::reverse(llvm::seq(chosen.size()))) {
    std::optional<GuardResult> &own = swept[kernel].result;
    if (!chosen[kernel] || !own)
      continue;
    // The first value has already met the untuned program.
    if (llvm::none_of(ArrayRef(chosen).take_front(kernel),
                      [](const auto &pair) { return pair.has_value(); }))
      break;
    std::string whole = application.describe(chosen);
    report("confirming " + whole);
    WT_TRY(GuardResult result, compare({Setting(chosen.size()), chosen}));
    const CandidateResult &tuned = result.candidates[1];
    if (result.chosen == 1) {
      report(llvm::formatv("confirmed {0}: {1:f3} times as fast", whole,
                           tuned.speedup.value_or(1)));
      break;
    }
    own->candidates[own->chosen].refusal =
        "not confirmed against the untuned program: " + tuned.refusal;
    own->chosen = 0;
    own->candidates[0].refusal.clear();
    chosen[kernel].reset();
  }
  return Error::success();
}

KernelEntry ApplicationSweep::finalEntry(size_t kernel) const {
  KernelEntry entry = application.entryFor(kernel, chosen[kernel]);
  entry.origin = Origin::Measured;
  entry.created = microsecondsSince1970();
  if (const auto &result = swept[kernel].result; result && chosen[kernel])
    entry.speedup = result->candidates[result->chosen].speedup;
  ArrayRef<Receipt> receipts = baseline[kernel].receipts;
  if (!receipts.empty() &&
      llvm::all_equal(llvm::map_range(
          receipts, [](const Receipt &one) { return one.fingerprint; })))
    entry.fingerprint = receipts.front().fingerprint;
  return entry;
}

Expected<std::vector<SweptKernel>> ApplicationSweep::run() {
  report("building the untuned program");
  WT_CHECK(application.start());
  std::vector<SweptKernel> all;
  if (!spec.space.parameters.empty()) {
    WT_TRY(all.emplace_back(), sweepEnvironment(spec, options, application));
    if (options.dryRun || spec.kernels.empty())
      return all;
  }
  for (auto [index, kernel] : llvm::enumerate(spec.kernels)) {
    baseline.push_back(application.evidence(index));
    swept.push_back({.kernel = kernel.name});
    program += baseline.back().code;
    for (const Receipt &receipt : baseline.back().receipts) {
      program += receipt.fingerprint;
      if (!receipt.own.empty())
        swept.back().own = receipt.own;
    }
    for (const ApplicationWorkload &workload : workloads) {
      swept.back().workloads.push_back(workload.name);
      swept.back().units.push_back(unitOf(workload));
    }
  }
  for (size_t kernel : llvm::seq(swept.size())) {
    WT_CHECK(survey(kernel));
    if (!options.dryRun)
      WT_CHECK(choose(kernel));
  }
  if (options.dryRun)
    return std::move(swept);
  WT_CHECK(confirm());
  WT_CHECK(mustApply(chosen));
  for (size_t kernel : llvm::seq(swept.size()))
    swept[kernel].entry = finalEntry(kernel);
  llvm::move(swept, std::back_inserter(all));
  return all;
}

Expected<std::vector<SweptKernel>>
wavetune::sweepApplication(const SweepSpec &spec, const SweepOptions &options) {
  if (!options.target.processor() && !spec.kernels.empty())
    return makeError("{0}: waves per EU cannot be tuned for '{1}'; give an AMD "
                     "target such as gfx942",
                     spec.path, options.target.str());
  if (options.dryRun && !std::get<ApplicationSpec>(spec.mode).build &&
      !spec.kernels.empty())
    return makeError("{0}: a dry run only builds, and there is no 'build'; "
                     "give one that compiles the kernels, or drop --dry-run",
                     spec.path);
  for (const KernelSpec &kernel : spec.kernels)
    WT_CHECK(pairsToTry(kernel, *options.target.processor()).takeError());

  DeferInterrupts deferred;
  WT_TRY(auto application, Application::create(spec, options));
  auto swept = ApplicationSweep(spec, options, *application).run();
  if (!swept) {
    Error error = swept.takeError();
    return llvm::joinErrors(std::move(error), application->restore());
  }
  if (options.dryRun)
    WT_CHECK(application->restore());
  return swept;
}
