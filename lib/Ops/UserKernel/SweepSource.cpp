// Kernel mode: compiles every pair, and times those that differ.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "LaunchedVariants.h"
#include "SweepPairs.h"
#include "SweepSubject.h"
#include "wavetune/Ops/Probe/Peaks.h"
#include "wavetune/Runtime/DeviceBroken.h"
#include "wavetune/Support/Files.h"

#include <deque>
#include <map>

using namespace wavetune;

namespace {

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
  Error compareWithWholeBuild();
  Error compile(std::deque<Job> jobs);
  Error time(Subject &subject);

  const SweepSpec &spec;
  const SweepOptions &options;
  SourceBuild source;
  const Processor &processor;
  std::vector<Subject> subjects;
};

} // namespace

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
      pending.push_back(source.submit(edits));
    }
    WT_TRY(BuiltSource built, SourceBuild::await(pending.front()));
    const Job &job = jobs.front();
    for (Subject *subject : job.subjects) {
      // Only one of the kernels may be at fault.
      if (!built.failure.empty() && job.subjects.size() > 1)
        jobs.push_back({job.pair, {subject}});
      else
        WT_CHECK(recordOutcome(*subject, job.pair, built, processor));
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
  size_t others = swept.outcomes.size() - 1;
  options.report(
      llvm::formatv("{0}: timing {1} outcomes", subject.key,
                    1 + std::min(others, options.budget.value_or(others))));
  std::vector<std::string> digests;
  for (const std::string &code : subject.codes)
    digests.push_back(digestOf(code));
  useProbeAsReference(*options.runner);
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
    return options.journal->take(
        llvm::formatv("{0} {1} {2} {3}", subject.symbol, digests[0],
                      digests[candidate], workload),
        [&] { return options.runner->sample(candidate, workload); });
  };
  WT_TRY(GuardResult result, chooseWithinBudget(swept, options, guard, take));
  // In an export, a bound replaces the source's own even where that is tighter.
  bool tightens = result.chosen != 0 && subject.tightened;
  swept.entry = {.target = options.target,
                 .kernel = subject.key,
                 .wavesPerEu = swept.outcomes[result.chosen].wavesPerEu,
                 .maxThreads =
                     tightens ? subject.spec->maxThreads : std::nullopt,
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
  CompilePool::Pending pending = source.submit({});
  WT_TRY(BuiltSource untuned, SourceBuild::await(pending));
  if (!untuned.failure.empty())
    return makeError("{0}: {1}", std::get<SourceSpec>(spec.mode).file,
                     untuned.failure);
  WT_TRY(subjects, findSubjects(spec, options, source, untuned));
  if (!spec.space.parameters.empty()) {
    WT_CHECK(compareWithWholeBuild());
    return sweepMacros(spec, options, source, subjects);
  }
  WT_TRY(bool calls, hasCallees(untuned.object));
  WT_CHECK(compile(makeJobs(subjects, !calls)));
  WT_CHECK(compareWithWholeBuild());

  std::vector<SweptKernel> all;
  for (Subject &subject : subjects) {
    if (Error error = options.dryRun ? Error::success() : time(subject))
      return error.isA<DeviceBroken>()
                 ? std::move(error)
                 : withContext(subject.key, std::move(error));
    all.push_back(std::move(subject.swept));
  }
  return all;
}

Expected<std::vector<SweptKernel>>
wavetune::sweepSource(const SweepSpec &spec, const SweepOptions &options) {
  // A device states features that the user's build may leave open.
  Target built = options.target.apparent();
  if (auto own = llvm::expectedToOptional(Target::parse(spec.target));
      own && relate(own->apparent(), built) <= Relation::Compatible)
    built = own->apparent();
  for (const KernelSpec &kernel : spec.kernels)
    WT_CHECK(pairsToTry(kernel, *built.processor()).takeError());
  if (spec.parameterUse() == ParameterUse::Keywords)
    return sweepTriton(spec, options);
  WT_TRY(SourceBuild source, SourceBuild::open(spec, built, *options.pool));
  return SourceSweep(spec, options, std::move(source)).run();
}
