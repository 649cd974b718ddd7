// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "wavetune/Database/KernelEntry.h"

#include "Rows.h"
#include "wavetune/Database/KernelNames.h"
#include "wavetune/Database/Standing.h"

#include <cmath>

using namespace wavetune;

static constexpr llvm::StringLiteral leaveAlone = "none";

std::string wavetune::wavesPerEuText(const KernelEntry &entry) {
  return entry.wavesPerEu ? entry.wavesPerEu->str() : leaveAlone.str();
}

static Expected<const Processor *> processorOf(const Target &target) {
  if (const Processor *processor = target.processor())
    return processor;
  SmallVector<StringRef> names;
  for (const Processor &processor : allProcessors())
    names.push_back(processor.name);
  return makeError("waves per EU cannot be set for {0}; name one of {1}",
                   target.str(), llvm::join(names, ", "));
}

Expected<std::optional<WavesPerEu>>
wavetune::parseWavesPerEuText(StringRef text, const Target &target) {
  if (text.equals_insensitive(leaveAlone))
    return std::nullopt;
  WT_TRY(const Processor *processor, processorOf(target));
  return WavesPerEu::parse(text, *processor);
}

Error wavetune::verifyKernelEntry(const KernelEntry &entry) {
  WT_CHECK(verifyText("kernel", entry.kernel));
  WT_CHECK(verifyText("fingerprint", entry.fingerprint));
  WT_CHECK(verifyText("compiler", entry.compiler));
  WT_CHECK(verifyText("runtime", entry.runtime));
  WT_CHECK(verifyText("sweep", toString(entry.sweep)));
  WT_CHECK(verifyKernelPattern(entry.kernel));
  WT_CHECK(
      parseWavesPerEuText(wavesPerEuText(entry), entry.target).takeError());
  if (entry.parameters.empty())
    WT_CHECK(processorOf(entry.target).takeError());
  for (const auto &[name, value] : entry.parameters) {
    WT_CHECK(entry.trial ? verifyText("parameter", name)
                         : verifyParameterName(name));
    WT_CHECK(verifyParameterValue(value, entry.parameterUse));
  }
  if (const std::optional<SweepTrial> &trial = entry.trial) {
    WT_CHECK(verifyText("trial", trial->context));
    WT_CHECK(verifyText("failure", trial->failure));
    if (entry.parameters.empty() ||
        trial->failure.empty() != trial->cost.has_value() ||
        !(trial->cost.value_or(1) > 0 && trial->worst.value_or(1) > 0))
      return makeError("a trial has parameters, and either a 'failure' or a "
                       "'cost' above zero");
  }
  if (entry.maxThreads &&
      (*entry.maxThreads < 1 || *entry.maxThreads > maxBlockSize))
    return makeError("the most threads in a block must be from 1 to {0}",
                     maxBlockSize);
  if (entry.speedup && (!std::isfinite(*entry.speedup) || *entry.speedup <= 0))
    return makeError("'speedup' must be above zero, not {0}", *entry.speedup);
  return Error::success();
}

bool wavetune::hasSameEffect(const KernelEntry &a, const KernelEntry &b) {
  return a.wavesPerEu == b.wavesPerEu && a.parameters == b.parameters &&
         (!a.wavesPerEu || a.maxThreads == b.maxThreads);
}

void wavetune::sortKernelEntries(std::vector<KernelEntry> &entries) {
  auto order = [](const KernelEntry &e) {
    return std::pair(orderOf(e.target),
                     std::tie(e.kernel, e.created, e.wavesPerEu, e.maxThreads,
                              e.fingerprint, e.speedup, e.origin, e.compiler,
                              e.runtime, e.sweep, e.parameters, e.parameterUse,
                              e.trial));
  };
  llvm::sort(entries, [&](const KernelEntry &a, const KernelEntry &b) {
    return order(a) < order(b);
  });
}

Expected<std::vector<KernelEntry>>
wavetune::currentKernelEntries(const Database &database) {
  WT_TRY(std::vector<KernelEntry> all,
         database.allKernelEntries(/*withTrials=*/false));
  std::vector<KernelEntry> current;
  for (KernelEntry &entry : all) {
    auto hasKey = [&](const KernelEntry &other) {
      return other.kernel == entry.kernel && other.target == entry.target;
    };
    if (!current.empty() && hasKey(current.back()) &&
        isScripted(entry) > isScripted(current.back()))
      continue;
    // Two of one age both stay, so that a lookup reports their tie.
    while (!current.empty() && hasKey(current.back()) &&
           (current.back().created < entry.created ||
            isScripted(current.back()) > isScripted(entry)))
      current.pop_back();
    current.push_back(std::move(entry));
  }
  return current;
}
