// The kernels of a source that a spec names, and their distinct outcomes.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "SweepSubject.h"

#include "LaunchCheck.h"
#include "SweepPairs.h"
#include "wavetune/Database/KernelNames.h"
#include "wavetune/Transforms/LlvmKernels.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/AsmParser/LLParser.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/SourceMgr.h"

using namespace wavetune;

/// Debug information is not upgraded, as that may end the process.
std::unique_ptr<llvm::Module> wavetune::tryToParse(StringRef text,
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

std::string wavetune::ownName(StringRef symbol, ArrayRef<KernelFacts> all) {
  std::string name = KernelNames::ofSymbol(symbol).name;
  auto fits = [&](const KernelFacts &facts) {
    return namesKernel(name, facts.symbol);
  };
  bool plain = !StringRef(name).contains('<') && llvm::count_if(all, fits) == 1;
  return plain ? name : symbol.str();
}

static Error plan(Subject &subject, const KernelFacts &facts,
                  const llvm::Function *ir, const SourceBuild &source,
                  const SweepOptions &options) {
  const Processor &processor = *options.target.processor();
  const KernelSpec &kernel = *subject.spec;
  if (kernel.workloads.empty() && !options.dryRun)
    return makeError("{0}: '{1}' has no workloads; add one, or use --dry-run",
                     kernel.place, kernel.name);
  WT_TRY(subject.workloads,
         fitWorkloads(kernel.workloads, facts, ir, processor));
  SweptKernel &swept = subject.swept;
  swept.kernel = subject.key;
  KernelBounds &bounds = subject.bounds;
  if (ir) {
    bounds = boundsOf(*ir);
    subject.fingerprint = source.mlirFingerprints.empty()
                              ? fingerprintOf(*ir)
                              : source.mlirFingerprints.lookup(facts.symbol);
    swept.own = ownWavesPerEu(*ir);
  }
  bounds.ldsBytes = facts.ldsBytes;
  bounds.maxThreads = boundOf(kernel, facts.maxBlockSize);
  if (kernel.maxThreads && *kernel.maxThreads < bounds.maxThreads)
    options.report(llvm::formatv(
        "warning: {0}: max_threads is {1}, but the source's own bound of {2} "
        "stays; change it there",
        kernel.place, *kernel.maxThreads, bounds.maxThreads));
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

Expected<std::vector<Subject>>
wavetune::findSubjects(const SweepSpec &spec, const SweepOptions &options,
                       const SourceBuild &source, const BuiltSource &untuned) {
  const Processor &processor = *options.target.processor();
  WT_TRY(std::vector<KernelFacts> all,
         readKernelFacts(untuned.code, processor));
  llvm::LLVMContext context;
  std::unique_ptr<llvm::Module> module = tryToParse(source.ir(), context);
  if (!module)
    options.report("wavetune's LLVM cannot read this compiler's IR, so "
                   "scalars are checked by size only, and entries get no "
                   "fingerprint");
  std::vector<Subject> subjects;
  for (const KernelSpec &kernel : spec.kernels) {
    auto named = llvm::filter_to_vector<1>(all, [&](const KernelFacts &facts) {
      return namesKernel(kernel.name, facts.symbol);
    });
    if (named.empty())
      return noSuchKernel(kernel, all);
    // A header cannot match a glob, which only a JIT's changing suffixes need.
    bool isHip = source.whole.has_value();
    bool keepsName = named.size() == 1 && !(isHip && isGlob(kernel.name));
    for (const KernelFacts &facts : named) {
      for (const Subject &other : subjects)
        if (other.symbol == facts.symbol)
          return makeError("{0}: '{1}' and '{2}' both name {3}; keep one",
                           kernel.place, other.spec->name, kernel.name,
                           facts.symbol);
      subjects.push_back(
          {&kernel, facts.symbol,
           keepsName ? kernel.name : ownName(facts.symbol, all)});
      const llvm::Function *ir =
          module ? module->getFunction(facts.symbol) : nullptr;
      WT_CHECK(plan(subjects.back(), facts, ir, source, options));
      if (!options.dryRun)
        WT_CHECK(withContext(kernel.place,
                             fitVariables(untuned.object, facts.symbol, ir,
                                          subjects.back().workloads)));
      WT_CHECK(
          recordOutcome(subjects.back(), std::nullopt, untuned, processor));
    }
  }
  return subjects;
}

Expected<KernelFacts>
wavetune::factsOfLaunches(StringRef code, StringRef symbol,
                          ArrayRef<KernelWorkload> workloads,
                          const Processor &processor) {
  WT_TRY(std::vector<KernelFacts> all, readKernelFacts(code, processor));
  auto facts = std::ranges::find(all, symbol, &KernelFacts::symbol);
  if (facts == all.end())
    return makeError("the build has no kernel '{0}'", llvm::demangle(symbol));
  for (const KernelWorkload &workload : workloads)
    limitToLaunch(*facts, int(llvm::product_of(workload.block)),
                  int(workload.dynamicLdsBytes), processor);
  return std::move(*facts);
}

Error wavetune::recordOutcome(Subject &subject, std::optional<WavesPerEu> pair,
                              const BuiltSource &built,
                              const Processor &processor) {
  std::string identity;
  if (built.failure.empty()) {
    WT_TRY(identity, readKernelIdentity(built.object, subject.symbol));
  }
  std::vector<SweepOutcome> &outcomes = subject.swept.outcomes;
  for (auto [outcome, known] : llvm::zip_equal(outcomes, subject.identities)) {
    if (!pair || known != identity || outcome.failure != built.failure)
      continue;
    addPair(outcome, *pair, subject.bounds, processor);
    return Error::success();
  }
  SweepOutcome outcome = {.wavesPerEu = pair, .failure = built.failure};
  if (pair)
    outcome.pairs = {*pair};
  if (built.failure.empty()) {
    WT_TRY(outcome.facts, factsOfLaunches(built.code, subject.symbol,
                                          subject.workloads, processor));
  }
  outcomes.push_back(std::move(outcome));
  subject.identities.push_back(std::move(identity));
  subject.codes.push_back(built.code);
  return Error::success();
}
