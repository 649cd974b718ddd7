// Kernel mode: compiles every pair, and times those that differ.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "LaunchCheck.h"
#include "SourceBuild.h"
#include "wavetune/Runtime/Runner.h"
#include "wavetune/Transforms/LlvmKernels.h"
#include "wavetune/Tuner/Sweep.h"
#include "wavetune/Tuner/TrialLog.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/AsmParser/LLParser.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/SourceMgr.h"

#include <deque>
#include <map>

using namespace wavetune;

namespace {

/// One kernel of the source, on its way to a `SweptKernel`.
struct Subject {
  const KernelSpec *spec;
  std::string symbol;
  /// The name that its entry is stored under.
  std::string key;
  std::string fingerprint;
  std::vector<KernelWorkload> workloads;
  /// Set if candidates get a tighter bound than the source has.
  std::optional<KernelBounds> tightened;
  /// The pairs that LLVM honours.
  std::vector<WavesPerEu> pairs;
  SweptKernel swept;
  /// One of each for every outcome; both are empty for a failure.
  std::vector<std::string> identities, codes;
};

/// One compilation: a pair, on some kernels.
struct Job {
  WavesPerEu pair;
  std::vector<Subject *> subjects;
};

class SourceSweep {
public:
  SourceSweep(const SweepSpec &spec, const SweepOptions &options,
              SourceBuild source)
      : spec(spec), options(options), source(std::move(source)),
        processor(*options.target.processor()) {}

  Expected<std::vector<SweptKernel>> run();

private:
  Error findSubjects(const BuiltSource &untuned);
  Error plan(Subject &subject, const KernelFacts &facts,
             const llvm::Function *ir);
  Error compareWithWholeBuild();
  Error compile(std::deque<Job> jobs);
  Error record(Subject &subject, std::optional<WavesPerEu> pair,
               const BuiltSource &built);
  Error time(Subject &subject);

  const SweepSpec &spec;
  const SweepOptions &options;
  SourceBuild source;
  const Processor &processor;
  std::vector<Subject> subjects;
};

} // namespace

/// Null if our LLVM cannot read `text`. Debug information is not upgraded, as
/// that may end the process.
static std::unique_ptr<llvm::Module> tryToParse(StringRef text,
                                                llvm::LLVMContext &context) {
  llvm::SourceMgr files;
  files.AddNewSourceBuffer(llvm::MemoryBuffer::getMemBuffer(text), {});
  llvm::SMDiagnostic problem;
  auto module = std::make_unique<llvm::Module>("kernels", context);
  if (llvm::LLParser(text, files, problem, module.get(), nullptr, context)
          .Run(/*UpgradeDebugInfo=*/false))
    return nullptr;
  return module;
}

static Error noSuchKernel(const KernelSpec &kernel, ArrayRef<KernelFacts> all) {
  if (all.empty())
    return makeError("{0}: the source defines no kernel", kernel.place);
  std::vector<std::string> names;
  for (const KernelFacts &facts : all)
    names.push_back(llvm::demangle(facts.symbol));
  return withContext(
      kernel.place,
      unknownName("kernel", kernel.name,
                  SmallVector<StringRef>(names.begin(), names.end())));
}

static Expected<std::vector<WavesPerEu>>
pairsToTry(const KernelSpec &kernel, const Processor &processor) {
  std::vector<WavesPerEu> pairs;
  for (const std::string &text : kernel.candidates) {
    Expected<WavesPerEu> pair = WavesPerEu::parse(text, processor);
    if (!pair)
      return withContext(kernel.place, pair.takeError());
    if (!llvm::is_contained(pairs, *pair))
      pairs.push_back(*pair);
  }
  return pairs.empty() ? allWavesPerEu(processor) : pairs;
}

Error SourceSweep::plan(Subject &subject, const KernelFacts &facts,
                        const llvm::Function *ir) {
  const KernelSpec &kernel = *subject.spec;
  if (kernel.workloads.empty() && !options.dryRun)
    return makeError("{0}: '{1}' has no workloads; add one, or use --dry-run",
                     kernel.place, kernel.name);
  WT_TRY(subject.workloads, fitWorkloads(kernel, facts, ir, processor));
  SweptKernel &swept = subject.swept;
  swept.kernel = subject.key;
  KernelBounds bounds;
  if (ir) {
    bounds = boundsOf(*ir);
    subject.fingerprint = source.mlirFingerprints.empty()
                              ? fingerprintOf(*ir)
                              : source.mlirFingerprints.lookup(facts.symbol);
    swept.own = ir->getFnAttribute(wavesPerEuAttrName).getValueAsString();
  }
  bounds.ldsBytes = facts.ldsBytes;
  bounds.maxThreads =
      std::min(facts.maxBlockSize, kernel.maxThreads.value_or(maxBlockSize));
  if (const auto &block = facts.requiredBlock)
    bounds.minThreads = bounds.maxThreads =
        int((*block)[0] * (*block)[1] * (*block)[2]);
  if (kernel.maxThreads.value_or(maxBlockSize) < bounds.minThreads)
    return makeError("{0}: max_threads is {1}, but '{2}' is compiled for "
                     "blocks of at least {3} threads",
                     kernel.place, *kernel.maxThreads, kernel.name,
                     bounds.minThreads);
  if (bounds.maxThreads < facts.maxBlockSize)
    subject.tightened = bounds;

  WT_TRY(std::vector<WavesPerEu> pairs, pairsToTry(kernel, processor));
  for (WavesPerEu pair : pairs) {
    std::optional<Dropped> why = whyDropped(pair, bounds, processor);
    (why ? swept.dropped : subject.pairs).push_back(pair);
    if (!swept.whyDropped)
      swept.whyDropped = why;
  }
  return Error::success();
}

Error SourceSweep::findSubjects(const BuiltSource &untuned) {
  WT_TRY(std::vector<KernelFacts> all,
         readKernelFacts(untuned.code, processor));
  llvm::LLVMContext context;
  std::unique_ptr<llvm::Module> module = tryToParse(source.ir(), context);
  if (!module)
    options.report("wavetune's LLVM cannot read this compiler's IR, so "
                   "scalars are checked by size only, and entries get no "
                   "fingerprint");
  for (const KernelSpec &kernel : spec.kernels) {
    auto named = llvm::filter_to_vector<1>(all, [&](const KernelFacts &facts) {
      return namesKernel(kernel.name, facts.symbol);
    });
    if (named.empty())
      return noSuchKernel(kernel, all);
    for (const KernelFacts &facts : named) {
      for (const Subject &other : subjects)
        if (other.symbol == facts.symbol)
          return makeError("{0}: '{1}' and '{2}' both name {3}; keep one",
                           kernel.place, other.spec->name, kernel.name,
                           facts.symbol);
      subjects.push_back({&kernel, facts.symbol,
                          named.size() == 1 ? kernel.name : facts.symbol});
      WT_CHECK(plan(subjects.back(), facts,
                    module ? module->getFunction(facts.symbol) : nullptr));
      WT_CHECK(record(subjects.back(), std::nullopt, untuned));
    }
  }
  return Error::success();
}

/// Of equal pairs, the one that constrains a later compiler least.
static bool isLooser(WavesPerEu a, WavesPerEu b) {
  return std::pair(a.min, b.max) < std::pair(b.min, a.max);
}

Error SourceSweep::record(Subject &subject, std::optional<WavesPerEu> pair,
                          const BuiltSource &built) {
  std::string identity;
  if (built.failure.empty()) {
    WT_TRY(identity, readKernelIdentity(built.object, subject.symbol));
  }
  std::vector<SweepOutcome> &outcomes = subject.swept.outcomes;
  for (auto [outcome, known] : llvm::zip_equal(outcomes, subject.identities)) {
    if (!pair || known != identity || outcome.failure != built.failure)
      continue;
    outcome.pairs.insert(llvm::upper_bound(outcome.pairs, *pair), *pair);
    if (outcome.wavesPerEu && isLooser(*pair, *outcome.wavesPerEu))
      outcome.wavesPerEu = pair;
    return Error::success();
  }
  SweepOutcome outcome = {.wavesPerEu = pair, .failure = built.failure};
  if (pair)
    outcome.pairs = {*pair};
  if (built.failure.empty()) {
    WT_TRY(std::vector<KernelFacts> all,
           readKernelFacts(built.code, processor));
    for (KernelFacts &facts : all)
      if (facts.symbol == subject.symbol)
        outcome.facts = std::move(facts);
  }
  outcomes.push_back(std::move(outcome));
  subject.identities.push_back(std::move(identity));
  subject.codes.push_back(built.code);
  return Error::success();
}

Error SourceSweep::compile(std::deque<Job> jobs) {
  options.report(llvm::formatv("compiling {0} candidates", jobs.size()));
  // Each request holds a copy of the IR, so few wait at a time.
  std::deque<CompilePool::Pending> pending;
  for (; !jobs.empty(); jobs.pop_front(), pending.pop_front()) {
    while (pending.size() <
           std::min<size_t>(jobs.size(), 4UL * options.pool->size())) {
      const Job &job = jobs[pending.size()];
      std::vector<KernelEdit> edits;
      for (const Subject *subject : job.subjects)
        edits.push_back({subject->symbol, job.pair, subject->tightened});
      WT_TRY(pending.emplace_back(), source.submit(edits));
    }
    WT_TRY(BuiltSource built, SourceBuild::await(pending.front()));
    const Job &job = jobs.front();
    for (Subject *subject : job.subjects) {
      // Only one of the kernels may be at fault.
      if (!built.failure.empty() && job.subjects.size() > 1)
        jobs.push_back({job.pair, {subject}});
      else
        WT_CHECK(record(*subject, job.pair, built));
    }
  }
  return Error::success();
}

/// Kernels that call no function cannot affect each other, and so `share` one
/// compilation for each pair.
static std::deque<Job> makeJobs(std::vector<Subject> &subjects, bool share) {
  std::map<std::pair<Subject *, WavesPerEu>, std::vector<Subject *>> groups;
  for (Subject &subject : subjects)
    for (WavesPerEu pair : subject.pairs)
      groups[{share ? nullptr : &subject, pair}].push_back(&subject);
  std::deque<Job> jobs;
  for (auto &[key, members] : groups)
    jobs.push_back({key.second, std::move(members)});
  return jobs;
}

Error SourceSweep::compareWithWholeBuild() {
  if (!source.whole)
    return Error::success();
  WT_TRY(BuiltSource whole, SourceBuild::await(*source.whole));
  if (!whole.failure.empty())
    return makeError("the source {0}", whole.failure);
  for (const Subject &subject : subjects) {
    WT_TRY(std::string identity,
           readKernelIdentity(whole.object, subject.symbol));
    if (identity != subject.identities[0])
      options.report(subject.key +
                     ": the untuned kernel differs from the one that the "
                     "compiler builds in one step; confirm the result by "
                     "sweeping the application");
  }
  return Error::success();
}

Error SourceSweep::time(Subject &subject) {
  SweptKernel &swept = subject.swept;
  for (const KernelWorkload &workload : subject.workloads) {
    swept.workloads.push_back(workload.name);
    swept.units.emplace_back("us");
  }
  options.report(llvm::formatv("{0}: timing {1} outcomes", subject.key,
                               swept.outcomes.size()));
  WT_TRY(
      std::vector<std::string> notes,
      options.runner->prepareKernel({std::move(subject.codes), subject.symbol,
                                     subject.workloads, spec.timeoutSeconds}));
  for (const std::string &note : notes)
    options.report(subject.key + ": " + note);
  GuardOptions guard = {.tolerance = spec.tolerance};
  guard.maxRounds = spec.maxRounds.value_or(guard.maxRounds);
  auto take = [&](size_t candidate, size_t workload) -> Expected<Sample> {
    const std::string &failure = swept.outcomes[candidate].failure;
    if (!failure.empty())
      return Sample{.failure = failure};
    return options.runner->sample(candidate, workload);
  };
  WT_TRY(GuardResult result,
         chooseGuarded(swept.outcomes.size(), swept.workloads, guard, take));
  swept.entry = {.target = options.target,
                 .kernel = subject.key,
                 .wavesPerEu = swept.outcomes[result.chosen].wavesPerEu,
                 .maxThreads =
                     result.chosen ? subject.spec->maxThreads : std::nullopt,
                 .fingerprint = subject.fingerprint,
                 .speedup = result.candidates[result.chosen].speedup,
                 .origin = Origin::Measured,
                 .created = microsecondsSince1970(),
                 .compiler = source.compilerVersion().str(),
                 .runtime = options.runner->device().runtime};
  swept.result = std::move(result);
  return Error::success();
}

Expected<std::vector<SweptKernel>> SourceSweep::run() {
  WT_TRY(CompilePool::Pending pending, source.submit({}));
  WT_TRY(BuiltSource untuned, SourceBuild::await(pending));
  if (!untuned.failure.empty())
    return makeError("{0}: {1}", std::get<SourceSpec>(spec.mode).file,
                     untuned.failure);
  WT_CHECK(findSubjects(untuned));
  WT_TRY(bool calls, hasCallees(untuned.object));
  WT_CHECK(compile(makeJobs(subjects, !calls)));
  WT_CHECK(compareWithWholeBuild());

  std::vector<SweptKernel> all;
  for (Subject &subject : subjects) {
    if (!options.dryRun)
      WT_CHECK(withContext(subject.key, time(subject)));
    all.push_back(std::move(subject.swept));
  }
  return all;
}

Expected<std::vector<SweptKernel>>
wavetune::sweepSource(const SweepSpec &spec, const SweepOptions &options) {
  // A device states features that the user's build may leave open.
  Target built = options.target;
  if (auto own = llvm::expectedToOptional(Target::parse(spec.target));
      own && relate(*own, built) <= Relation::Compatible)
    built = *own;
  for (const KernelSpec &kernel : spec.kernels)
    WT_CHECK(pairsToTry(kernel, *built.processor()).takeError());
  WT_TRY(SourceBuild source, SourceBuild::open(spec, built, *options.pool));
  return SourceSweep(spec, options, std::move(source)).run();
}
