// Variants of a source whose parameters are macros.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "LaunchCheck.h"
#include "LaunchedVariants.h"
#include "wavetune/Support/Files.h"

using namespace wavetune;

namespace {
class MacroVariants final : public LaunchedVariants {
public:
  MacroVariants(const SweepSpec &spec, const SweepOptions &options,
                SourceBuild &source, ArrayRef<Subject> subjects)
      : LaunchedVariants(spec, options), source(source), subjects(subjects),
        module(tryToParse(source.ir(), irContext)) {}

  Expected<std::vector<SweptKernel>> run();

private:
  std::vector<CompilePool::Pending> submit(const Variant &variant) override;
  Expected<Compiled> finish(const Variant &variant,
                            std::vector<Message> replies) override;

  SourceBuild &source;
  ArrayRef<Subject> subjects;
  llvm::LLVMContext irContext;
  /// The baseline's, which gives the types of arguments.
  std::unique_ptr<llvm::Module> module;
};
} // namespace

std::vector<CompilePool::Pending>
MacroVariants::submit(const Variant &variant) {
  std::vector<KernelEdit> edits;
  for (auto [subject, pair] : llvm::zip_equal(subjects, variant.pairs))
    if (pair)
      edits.push_back({subject.symbol, *pair, subject.tightened});
  std::vector<CompilePool::Pending> parts;
  parts.push_back(source.submit(edits, variant.point
                                           ? spec.space.valuesAt(variant.point)
                                           : ParameterValues()));
  return parts;
}

auto MacroVariants::finish(const Variant &variant, std::vector<Message> replies)
    -> Expected<Compiled> {
  const std::string &object = replies[0].blobs[0], &code = replies[0].blobs[1];
  Compiled done = {.pairs = variant.pairs};
  for (auto [subject, pair] : llvm::zip_equal(subjects, done.pairs)) {
    std::vector<KernelWorkload> launches =
        workloadsAt(*subject.spec, variant.point);
    WT_TRY(KernelFacts facts,
           factsOfLaunches(code, subject.symbol, launches, processor));
    const llvm::Function *ir =
        module ? module->getFunction(subject.symbol) : nullptr;
    WT_TRY(launches, fitWorkloads(launches, facts, ir, processor));
    if (!options.dryRun)
      WT_CHECK(fitVariables(object, subject.symbol, ir, launches));
    if (pair && !subject.tightened &&
        whyDropped(
            *pair,
            {.maxThreads = facts.maxBlockSize, .ldsBytes = facts.ldsBytes},
            processor))
      pair.reset();
    for (KernelWorkload &launch : launches) {
      launch.code = code;
      launch.symbol = subject.symbol;
      done.launches.push_back(std::move(launch));
    }
    done.facts.push_back(std::move(facts));
  }
  return done;
}

Expected<std::vector<SweptKernel>> MacroVariants::run() {
  for (const Subject &subject : subjects) {
    WT_TRY(std::vector<WavesPerEu> toTry, pairsOf(*subject.spec));
    // A bound of the source's own may follow the macros, and so may its LDS.
    if (!isOwnBound(subject.bounds.maxThreads) || subject.tightened)
      llvm::erase_if(toTry, [&](WavesPerEu pair) {
        return whyDropped(pair, {.maxThreads = subject.bounds.maxThreads},
                          processor)
            .has_value();
      });
    addKernel(*subject.spec,
              {.target = options.target,
               .kernel = subject.key,
               .maxThreads =
                   subject.tightened ? subject.spec->maxThreads : std::nullopt,
               .compiler = source.compilerVersion().str()},
              std::move(toTry), subjects.size() > 1);
    context += std::to_string(subject.spec->maxThreads.value_or(0));
  }
  // The baseline's code need not show a change to what only others compile.
  WT_TRY(std::string text, readWholeFile(std::get<SourceSpec>(spec.mode).file));
  context += text;
  WT_TRY(std::string specText, readWholeFile(spec.path));
  for (const Parameter &parameter : spec.space.parameters)
    if (!StringRef(text).contains(parameter.name) &&
        StringRef(specText).count(parameter.name) == 1)
      options.report("warning: neither the source nor a launch names " +
                     parameter.name +
                     "; unless a header does, it has no effect");
  WT_TRY(std::vector<SweptKernel> kernels, search());
  for (auto [kernel, subject] : llvm::zip_equal(kernels, subjects))
    kernel.own = subject.swept.own;
  return kernels;
}

Expected<std::vector<SweptKernel>>
wavetune::sweepMacros(const SweepSpec &spec, const SweepOptions &options,
                      SourceBuild &source, ArrayRef<Subject> subjects) {
  return MacroVariants(spec, options, source, subjects).run();
}
