// Averaging each dispatch's metrics by kernel, and saying what is missing.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "wavetune/Report/Metrics.h"

#include "wavetune/Support/Lines.h"
#include "wavetune/Target/Occupancy.h"

#include "llvm/ADT/StringSet.h"

#include <map>

using namespace wavetune;

namespace {

struct Metric {
  StringRef name;
  Counter counter;
  std::optional<double> KernelMetrics::*field;
};

constexpr std::array<Metric, 3> allMetrics = {{
    {"VALU utilisation", ValuCycles, &KernelMetrics::valuUtilization},
    {"MFMA utilisation", MfmaCycles, &KernelMetrics::mfmaUtilization},
    {"wavefront occupancy", WaveCycles, &KernelMetrics::wavefrontOccupancy},
}};

/// One metric of one kernel, over the dispatches that have it.
struct Tally {
  int64_t dispatches = 0;
  double sum = 0, cycles = 0;
};

struct KernelTally {
  std::array<Tally, allMetrics.size()> metrics;
  /// Each that its dispatches have had, with the file that it was first in.
  std::map<KernelResources, const CounterFile *> resources;
};

/// How many dispatches of one file had one metric's counter, and gave a value.
struct Coverage {
  std::string path;
  int64_t dispatches = 0, counted = 0, used = 0;
};

} // namespace

static std::optional<double> wavesPerCu(const Dispatch &dispatch) {
  constexpr double slots = 32;
  std::optional<double> percent = dispatch.counters[OccupancyPercent];
  if (dispatch.counters[MeanWavesPerCu] || !percent)
    return dispatch.counters[MeanWavesPerCu];
  return *percent / 100 * slots;
}

/// A kernel that ran had waves, so a count of 0 is the profiler's fault.
static bool hasNoWaves(const Dispatch &dispatch) {
  return dispatch.counters[WaveCycles].value_or(
             wavesPerCu(dispatch).value_or(1)) == 0 &&
         wavesPerCu(dispatch).value_or(0) == 0;
}

/// Before May 2026, rocprofv3 gave half of a gfx950 kernel's registers as
/// `VGPR_Count`, and 0 as `Accum_VGPR_Count`. No column tells the release.
enum class RegisterCounts : uint8_t { Whole, Halved, Unknown };

static RegisterCounts
registerCountsOf(const llvm::StringMap<KernelTally> &kernels) {
  constexpr int granule = 8;
  RegisterCounts counts = RegisterCounts::Unknown;
  for (const auto &kernel : kernels) {
    for (const KernelResources &each :
         llvm::make_first_range(kernel.second.resources)) {
      if (each.agprs.value_or(0) > 0)
        return RegisterCounts::Whole;
      if (each.agprs && each.vgprs.value_or(0) % granule != 0)
        counts = RegisterCounts::Halved;
    }
  }
  return counts;
}

static std::optional<double> evaluate(Counter counter, const Dispatch &dispatch,
                                      const ProfiledGpu &gpu) {
  std::optional<double> value = dispatch.counters[counter];
  double active = dispatch.counters[ActiveCycles].value_or(0) / gpu.numXcd;
  if (value && active > 0 && (counter != WaveCycles || *value > 0)) {
    if (counter == WaveCycles)
      return *value / active;
    int units = gpu.numCu * (counter == MfmaCycles ? eusPerBlock : 1);
    return 100 * *value / (active * units);
  }
  if (counter != WaveCycles)
    return dispatch.counters[counter == ValuCycles ? ValuPercent : MfmaPercent];
  std::optional<double> perCu = wavesPerCu(dispatch);
  return perCu ? *perCu * gpu.numCu : perCu;
}

static bool hasMfmaCounter(const ProfiledGpu &gpu) {
  const Processor *processor = findProcessor(gpu.processor);
  return !processor || processor->hasMfmaCounter;
}

namespace {

class Averager {
public:
  Averager(const GpuOptions &options, llvm::function_ref<void(StringRef)> warn)
      : options(options), warn(warn) {}

  Error read(const CounterFile &file) {
    for (auto [metric, files] : llvm::zip(allMetrics, coverage))
      if (file.supplies(metric.counter))
        files.push_back({file.path});
    // A failure here is the fault of no line, so it waits for the file's end.
    llvm::StringMap<Expected<ProfiledGpu>> agents;
    Error error = forEachDispatch(file.files(), [&](const Dispatch &dispatch) {
      auto agent = agents.find(dispatch.agent);
      if (agent == agents.end())
        agent =
            agents.try_emplace(dispatch.agent, identify(file, dispatch)).first;
      if (agent->second)
        add(file, dispatch, *agent->second);
      return Error::success();
    });
    for (auto &agent : agents) {
      Error unknown = agent.second.takeError();
      if (error)
        consumeError(std::move(unknown));
      else
        error = std::move(unknown);
    }
    if (!error && agents.empty())
      say("{0}: no dispatch follows the header", file.path);
    return error;
  }

  Expected<std::vector<KernelMetrics>> finish(StringRef path) {
    if (tallies.empty())
      return makeError("'{0}' holds no dispatch", path);
    for (auto [metric, files] : llvm::zip(allMetrics, coverage))
      WT_CHECK(explainGaps(metric, files));
    std::vector<KernelMetrics> kernels;
    for (const auto &[gpu, byName] : tallies) {
      RegisterCounts counts = gpu.processor == "gfx950"
                                  ? registerCountsOf(byName)
                                  : RegisterCounts::Whole;
      for (const auto &entry : byName) {
        kernels.push_back(average(entry.first(), gpu, entry.second));
        kernels.back().limit = limitOf(entry.second, gpu, counts);
        if (const KernelMetrics &last = kernels.back();
            last.limit && last.wavesPerEu() > 1.25 * last.limit->wavesPerEu)
          say("{0} has more waves than its registers and LDS allow; check that "
              "the GPU has {1} CUs and {2} XCDs, and that its dispatches are "
              "alike",
              quote(last.kernel), gpu.numCu, gpu.numXcd);
      }
    }
    if (llvm::none_of(kernels, [](auto &kernel) { return kernel.dispatches; }))
      return makeError("'{0}' has the counters of no metric", path);
    rank(kernels);
    return kernels;
  }

private:
  Expected<ProfiledGpu> identify(const CounterFile &file,
                                 const Dispatch &dispatch) {
    return identifyGpu(file.gpus, dispatch.agent, options,
                       [&](StringRef message) { say("{0}", message); });
  }

  void add(const CounterFile &file, const Dispatch &dispatch,
           const ProfiledGpu &gpu) {
    KernelTally &kernel = tallies[gpu][dispatch.kernel];
    for (auto [metric, tally, files] :
         llvm::zip(allMetrics, kernel.metrics, coverage)) {
      if (!file.supplies(metric.counter))
        continue;
      if (metric.counter == WaveCycles && hasNoWaves(dispatch)) {
        sawNoWaves = true;
        say("{0} counts no wave for {1}, though it ran, so such dispatches are "
            "left out of its occupancy; collect MeanOccupancyPerCU, or the "
            "counter in a pass of its own",
            file.path, quote(dispatch.kernel));
        continue;
      }
      std::optional<double> value = evaluate(metric.counter, dispatch, gpu);
      ++files.back().dispatches;
      files.back().counted += value || dispatch.counters[metric.counter];
      if (!value)
        continue;
      ++files.back().used;
      ++tally.dispatches;
      tally.sum += *value;
      tally.cycles += dispatch.counters[ActiveCycles].value_or(0) / gpu.numXcd;
    }
    kernel.resources.try_emplace(dispatch.resources, &file);
  }

  /// The lowest over the kernel's dispatches.
  std::optional<OccupancyLimit> limitOf(const KernelTally &kernel,
                                        const ProfiledGpu &gpu,
                                        RegisterCounts counts) {
    auto lowestWith = [&](int factor) {
      std::optional<OccupancyLimit> lowest;
      for (const auto &[recorded, file] : kernel.resources) {
        KernelResources resources = recorded;
        if (resources.vgprs)
          *resources.vgprs *= factor;
        lowerLimit(lowest, *file, resources, gpu);
      }
      return lowest;
    };
    std::optional<OccupancyLimit> limit =
        lowestWith(counts == RegisterCounts::Halved ? 2 : 1);
    if (!limit || counts != RegisterCounts::Unknown ||
        lowestWith(2)->wavesPerEu == limit->wavesPerEu)
      return limit;
    say("the register counts of {0} may be half the true ones, as rocprofv3 "
        "gave them before May 2026, so the allowed occupancy is left out where "
        "that matters; 'wavetune sweep --dry-run' reads it from the code",
        gpu.processor);
    return std::nullopt;
  }

  void lowerLimit(std::optional<OccupancyLimit> &lowest,
                  const CounterFile &file, const KernelResources &resources,
                  const ProfiledGpu &gpu) {
    const Processor *processor = findProcessor(gpu.processor);
    if (!processor)
      return say("{0} names no known processor, so the allowed occupancy is "
                 "left out; give --target",
                 file.gpus.path);
    std::optional<OccupancyLimit> limit = occupancyLimit(*processor, resources);
    if (!limit)
      return say("{0} lacks VGPR_Count, LDS_Block_Size or Workgroup_Size, "
                 "which the allowed occupancy needs",
                 file.path);
    if (!resources.agprs && processor->hasMfma)
      say("{0} has no Accum_VGPR_Count, so the allowed occupancy of a kernel "
          "with accumulation registers may be too high",
          file.path);
    if (!lowest || limit->wavesPerEu < lowest->wavesPerEu)
      lowest = limit;
  }

  /// A file without a metric's counter is fine if another pass has it.
  Error explainGaps(const Metric &metric, ArrayRef<Coverage> files) {
    StringRef counter = counterName(metric.counter);
    bool found = llvm::any_of(files, [](auto &file) { return file.used > 0; });
    for (const Coverage &file : files) {
      if (file.counted > 0 && !found)
        return makeError("{0}: {1} is missing or 0 in every dispatch, and {2} "
                         "needs it; collect it in the same pass as {3}",
                         file.path, counterName(ActiveCycles), metric.name,
                         counter);
      if (file.counted > 0 && file.used < file.dispatches)
        say("{0}: {1} leaves out {2} of {3} dispatches, in which {4} is "
            "missing, or {5} is missing or 0",
            file.path, metric.name, file.dispatches - file.used,
            file.dispatches, counter, counterName(ActiveCycles));
    }
    if (found || (metric.counter == WaveCycles && sawNoWaves) ||
        (metric.counter == MfmaCycles &&
         llvm::none_of(llvm::make_first_range(tallies), hasMfmaCounter)))
      return Error::success();
    say("{0} has no {1}{2}, so {3} is left out", files.front().path, counter,
        metric.counter == WaveCycles
            ? " (SQ_ACCUM_PREV_HIRES, which a workload keeps in "
              "SQ_LEVEL_WAVES.csv) and no MeanOccupancyPerCU"
            : "",
        metric.name);
    return Error::success();
  }

  /// Leaves the kernel's cycles in `timeShare`.
  KernelMetrics average(StringRef name, const ProfiledGpu &gpu,
                        const KernelTally &kernel) {
    KernelMetrics result;
    result.kernel = name;
    result.gpu = gpu;
    for (auto [metric, tally] : llvm::zip(allMetrics, kernel.metrics)) {
      if (tally.dispatches == 0)
        continue;
      double mean = tally.sum / double(tally.dispatches);
      result.*metric.field = mean;
      if (metric.counter != WaveCycles && mean > 100)
        say("the {0} of {1} is above 100%; check that the GPU has {2} CUs and "
            "{3} XCDs, and that the kernel runs alike in each pass",
            metric.name, quote(name), gpu.numCu, gpu.numXcd);
      // Each pass repeats the same dispatches, so only one of them counts.
      if (tally.dispatches > result.dispatches) {
        result.dispatches = tally.dispatches;
        if (tally.cycles > 0)
          result.timeShare = tally.cycles;
      }
    }
    return result;
  }

  static void rank(std::vector<KernelMetrics> &kernels) {
    llvm::sort(kernels, [](const KernelMetrics &a, const KernelMetrics &b) {
      return std::tie(b.timeShare, a.kernel, a.gpu) <
             std::tie(a.timeShare, b.kernel, b.gpu);
    });
    double total = 0;
    for (const KernelMetrics &kernel : kernels)
      total += kernel.timeShare.value_or(0);
    for (KernelMetrics &kernel : kernels)
      if (kernel.timeShare)
        kernel.timeShare = 100 * (*kernel.timeShare / total);
  }

  template <typename... Args>
  void say(const char *format, const Args &...args) {
    auto [message, isNew] = said.insert(llvm::formatv(format, args...).str());
    if (isNew)
      warn(message->first());
  }

  const GpuOptions &options;
  llvm::function_ref<void(StringRef)> warn;
  llvm::StringSet<> said;
  bool sawNoWaves = false;
  std::map<ProfiledGpu, llvm::StringMap<KernelTally>> tallies;
  std::array<std::vector<Coverage>, allMetrics.size()> coverage;
};

} // namespace

Expected<std::vector<KernelMetrics>>
wavetune::computeMetrics(StringRef path, const GpuOptions &options,
                         llvm::function_ref<void(StringRef)> warn) {
  WT_TRY(std::vector<CounterFile> files, findCounterFiles(path));
  Averager averager(options, warn);
  for (const CounterFile &file : files)
    WT_CHECK(averager.read(file));
  return averager.finish(path);
}
