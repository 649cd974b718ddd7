// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "LaunchedVariants.h"

#include "SweepPairs.h"
#include "wavetune/Ops/Probe/Peaks.h"
#include "wavetune/Ops/UserKernel/SweepInputs.h"
#include "wavetune/Support/Files.h"

using namespace wavetune;

/// All that decides what a launch does.
static std::string identityOf(ArrayRef<KernelWorkload> launches) {
  std::string text;
  llvm::raw_string_ostream os(text);
  for (const KernelWorkload &launch : launches) {
    os << digestOf(launch.code)
       << llvm::formatv(" {0} {1} {2}", llvm::iterator_range(launch.grid),
                        llvm::iterator_range(launch.block),
                        launch.dynamicLdsBytes);
    for (const KernelArgument &argument :
         llvm::concat<const KernelArgument>(launch.arguments, launch.globals)) {
      if (const auto *buffer = std::get_if<BufferArgument>(&argument.value))
        os << llvm::formatv(" [{0} {1} {2} {3:e} {4:e} {5:e}]", buffer->count,
                            int(buffer->fill), buffer->bits,
                            buffer->tolerance.value_or(-1), buffer->low,
                            buffer->high);
      else
        os << ' ' << std::get<ScalarArgument>(argument.value).bits;
    }
  }
  return text;
}

CompilePool::Pending LaunchedVariants::build(const Variant &variant) {
  std::vector<CompilePool::Pending> parts;
  if (!compiled.contains(variant))
    parts = submit(variant);
  return std::async(
      std::launch::deferred,
      [this, variant, parts = std::move(parts)]() mutable -> Expected<Build> {
        std::vector<Message> replies;
        for (CompilePool::Pending &part : parts) {
          WT_TRY(Build built, part.get());
          if (!built.failure.empty())
            return built;
          replies.push_back(std::move(built.reply));
        }
        if (!compiled.contains(variant)) {
          Expected<Compiled> done = finish(variant, std::move(replies));
          if (!done)
            return Build{.failure = toString(done.takeError())};
          compiled[variant] = std::move(*done);
        }
        return Build{{.blobs = {identityOf(compiled[variant].launches)}}};
      });
}

Expected<Sample> LaunchedVariants::sample(const Variant &variant,
                                          size_t workload) {
  if (!numbers.contains(variant))
    numbers[variant] =
        options.runner->addCandidate(compiled.at(variant).launches);
  return options.runner->sample(numbers[variant], workload);
}

void LaunchedVariants::describe(const Variant &variant, size_t kernel,
                                SweepOutcome &outcome) const {
  if (auto found = compiled.find(variant); found != compiled.end()) {
    outcome.facts = found->second.facts[kernel];
    outcome.wavesPerEu = found->second.pairs[kernel];
  }
}

Expected<std::vector<WavesPerEu>>
LaunchedVariants::pairsOf(const KernelSpec &kernel) const {
  WT_TRY(std::vector<WavesPerEu> all, pairsToTry(kernel, processor));
  if (kernel.candidates.empty())
    llvm::erase_if(all, [](WavesPerEu pair) { return pair.min != pair.max; });
  return all;
}

std::vector<KernelWorkload>
LaunchedVariants::workloadsAt(const KernelSpec &kernel, size_t point) const {
  std::vector<KernelWorkload> all = kernel.workloads;
  // The space has only points at which this works.
  for (auto [workload, sizes] : llvm::zip_equal(all, kernel.sizes))
    cantFail(applySizes(workload, sizes, spec.space[point], maxBlockSize));
  return all;
}

void LaunchedVariants::addKernel(const KernelSpec &kernel, KernelEntry entry,
                                 std::vector<WavesPerEu> toTry,
                                 bool isOneOfSeveral) {
  for (const KernelWorkload &workload : kernel.workloads) {
    workloads.push_back((isOneOfSeveral ? entry.kernel + "/" : "") +
                        workload.name);
    units.emplace_back("us");
  }
  if (options.runner)
    entry.runtime = options.runner->device().runtime;
  entries.push_back(std::move(entry));
  pairs.push_back(std::move(toTry));
}

Expected<std::vector<SweptKernel>> LaunchedVariants::search() {
  Variant baseline = {0,
                      std::vector<std::optional<WavesPerEu>>(entries.size())};
  WT_TRY(Build built, build(baseline).get());
  if (!built.failure.empty())
    return makeError("{0}: {1}", std::get<SourceSpec>(spec.mode).file,
                     built.failure);
  if (options.dryRun)
    return searchVariants(spec, options, *this);

  context += built.reply.blobs.front();
  for (const auto &[file, stamp] :
       stampInputs(spec, options.database).value_or(FileStamps()))
    context += stamp;
  std::vector<KernelWorkload> launches = compiled.at(baseline).launches;
  for (auto [launch, name] : llvm::zip_equal(launches, workloads))
    launch.name = name;
  useProbeAsReference(*options.runner);
  WT_TRY(std::vector<std::string> notes,
         options.runner->prepareKernel({{launches.front().code},
                                        launches.front().symbol,
                                        launches,
                                        spec.timeoutSeconds}));
  for (const std::string &note : notes)
    options.report(entries.front().kernel + ": " + note);
  numbers[baseline] = 0;
  return searchVariants(spec, options, *this);
}
