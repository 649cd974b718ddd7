// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "wavetune/Driver/SweepRun.h"

#include "wavetune/Driver/CompileWorker.h"
#include "wavetune/Driver/Testbed.h"
#include "wavetune/Runtime/DeviceBroken.h"
#include "wavetune/Support/Files.h"
#include "wavetune/Support/Interrupt.h"
#include "wavetune/Tuner/TrialLog.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"

using namespace wavetune;

static Expected<std::optional<Target>> askedTarget(const SweepRequest &request,
                                                   const SweepSpec &spec) {
  if (request.target)
    return request.target;
  if (spec.target.empty())
    return std::nullopt;
  Expected<Target> target = Target::parse(spec.target);
  if (!target)
    return withContext(spec.path, target.takeError());
  return *target;
}

static Error checkTunable(const Target &target) {
  if (target.processor())
    return Error::success();
  SmallVector<StringRef> known;
  for (const Processor &processor : allProcessors())
    known.push_back(processor.name);
  return makeError("waves per EU cannot be tuned on {0}; the targets are {1}",
                   target.str(), llvm::iterator_range(known));
}

/// The GPU, which must fit the target that is `asked` for.
static Expected<Testbed> openGpu(StringRef device,
                                 const std::optional<Target> &asked) {
  WT_TRY(std::unique_ptr<Runner> runner, startRunner(device));
  Target target = runner->device().target;
  if (target.isHost() && asked)
    return makeError("timing kernels needs an AMD GPU, and the device is the "
                     "host; --dry-run needs none");
  if (target.isHost())
    return makeError(
        "there is no AMD GPU to take the target from; without one, "
        "use --dry-run, and give --target or 'target' in the spec");
  if (asked && !namesDevice(*asked, target))
    return makeError("the target {0} does not fit the device, which is {1}; "
                     "choose another --device or --target",
                     asked->describe(), target.describe());
  return Testbed{std::move(runner), std::move(target)};
}

static Expected<std::vector<KernelEntry>> readStored(StringRef path) {
  if (!llvm::sys::fs::exists(path))
    return std::vector<KernelEntry>();
  WT_TRY(Database database, Database::openForReading(path));
  return currentKernelEntries(database);
}

/// The GPU that an application is taken to run on; empty if none opens.
static std::string idOfGpu(StringRef device, const Testbed &testbed) {
  if (testbed.runner)
    return testbed.runner->device().id;
  auto runner = llvm::expectedToOptional(startRunner(device));
  return runner && !(*runner)->device().target.isHost() ? (*runner)->device().id
                                                        : "";
}

/// Each spec and target has its own, beside the database.
static Expected<SweepJournal> openJournal(StringRef database,
                                          const SweepSpec &spec,
                                          const Target &target,
                                          StringRef runtime) {
  std::string path = (database + ".sweep-" +
                      digestOf(spec.directory + target.describe() +
                               llvm::sys::path::filename(spec.path).str()))
                         .str();
  auto text = llvm::MemoryBuffer::getFile(spec.path);
  WT_TRY(SweepJournal journal,
         SweepJournal::open(
             path, (runtime + (text ? (*text)->getBuffer() : "")).str(),
             {[&spec, database] { return stampInputs(spec, database); },
              std::holds_alternative<ApplicationSpec>(spec.mode)}));
  if (!journal.whyAfresh.empty())
    llvm::errs() << "an unfinished sweep starts afresh, since "
                 << journal.whyAfresh << '\n';
  journal.onResume = [path] {
    llvm::errs() << "resuming from the samples of an unfinished sweep; to "
                    "start afresh, remove "
                 << path << '\n';
  };
  return journal;
}

Error wavetune::sweepAndStore(const SweepRequest &request, ShowSweep show) {
  const auto &[specPath, device, given, path, dryRun, budget, seed, limit,
               retune] = request;
  WT_TRY(SweepSpec spec, readSweepSpec(specPath));
  WT_TRY(std::optional<Target> asked, askedTarget(request, spec));
  bool needsGpu = !spec.kernels.empty();
  if (asked && needsGpu)
    WT_CHECK(checkTunable(*asked));
  if (spec.unlaunchable)
    reportWarning(
        llvm::formatv("{0} points cannot be launched, and are left out; the "
                      "first: {1}",
                      spec.unlaunchable, spec.whyUnlaunchable));

  bool isSource = std::holds_alternative<SourceSpec>(spec.mode);
  bool launches = isSource && !dryRun;

  Expected<Testbed> testbed = asked && !launches ? Testbed{nullptr, *asked}
                              : needsGpu         ? openGpu(device, asked)
                                                 : Testbed::open({device});
  if (!testbed)
    return testbed.takeError();
  if (needsGpu)
    WT_CHECK(checkTunable(testbed->target));
  std::string deviceId = isSource || dryRun ? "" : idOfGpu(device, *testbed);
  std::string runtime = launches ? testbed->runner->device().runtime : "";
  if (launches)
    testbed->announce();
  else
    testbed->runner.reset();

  // A database that cannot take the result is refused before the long wait.
  SweepJournal journal;
  if (!dryRun) {
    WT_CHECK(TrialLog::open(path).takeError());
    WT_TRY(journal, openJournal(path, spec, testbed->target, runtime));
  }

  CompilePool pool = makeCompilePool();
  SweepOptions options = {
      .target = testbed->target,
      .runner = testbed->runner.get(),
      .pool = &pool,
      .journal = &journal,
      .deviceId = deviceId,
      .dryRun = dryRun,
      .budget = budget,
      // The rest of the time is for confirming.
      .deadline =
          limit ? std::optional(limit->after(0.8, TimeLimit::Clock::now()))
                : std::nullopt,
      .seed = seed,
      .retune = retune,
      .database = path,
      .report = [](const llvm::Twine &line) { llvm::errs() << line << '\n'; }};
  if (!isSource || (budget && !dryRun)) {
    WT_TRY(options.stored, readStored(path));
  }
  auto kernels = (isSource ? sweepSource : sweepApplication)(spec, options);
  // The cure for another error may change the program in ways that do not show.
  if (!kernels && !pendingInterrupt() && !kernels.errorIsA<DeviceBroken>())
    journal.discard();
  if (!kernels)
    return kernels.takeError();
  std::vector<UnbuiltPoints> unbuilt;
  for (const SweptKernel &kernel : *kernels) {
    if (!kernel.hasParameters)
      reportPairs(kernel);
    else if (dryRun)
      unbuilt.push_back({kernel.kernel, options.target.str(), &spec.space,
                         kernel.outcomes.size()});
  }
  if (!unbuilt.empty())
    llvm::errs() << spec.space.size << " points of the parameters\n";
  // A result that cannot be stored is still shown.
  Error unstored = storeSweep(path, *kernels);
  WT_CHECK(
      joinErrors(show(sweepRows(*kernels, options.target, runtime), unbuilt),
                 std::move(unstored)));
  journal.discard();
  return Error::success();
}
