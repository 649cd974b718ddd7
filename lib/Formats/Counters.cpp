// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "wavetune/Formats/Counters.h"

#include "Rocpd.h"
#include "wavetune/Database/TextFormat.h"
#include "wavetune/Support/Lines.h"
#include "wavetune/Target/Occupancy.h"

#include "llvm/Support/Path.h"
#include "llvm/Support/StringSaver.h"

#include <cmath>
#include <deque>
#include <set>

using namespace wavetune;

static constexpr std::array<StringRef, NumCounters> counterNames = {
    "GRBM_GUI_ACTIVE",
    "SQ_ACTIVE_INST_VALU",
    "SQ_VALU_MFMA_BUSY_CYCLES",
    "SQ_LEVEL_WAVES_ACCUM",
    "MeanOccupancyPerCU",
    "VALUBusy",
    "MfmaUtil",
    "OccupancyPercent"};

/// Sums whichever level counter was programmed before it.
static constexpr StringRef accumulator = "SQ_ACCUM_PREV_HIRES";
static constexpr StringRef kernelColumn = "Kernel_Name";

StringRef wavetune::counterName(Counter counter) {
  return counterNames[counter];
}

static Expected<KernelResources> readResources(const CsvRow &row) {
  KernelResources found;
  constexpr int mostRegisters = 1024, mostLds = 1 << 20;
  for (const auto &[field, column, most] :
       {std::tuple(&found.vgprs, "VGPR_Count|Arch_VGPR", mostRegisters),
        std::tuple(&found.agprs, "Accum_VGPR_Count|Accum_VGPR", mostRegisters),
        std::tuple(&found.sgprs, "SGPR_Count|SGPR", mostRegisters),
        std::tuple(&found.ldsBytes, "LDS_Block_Size|LDS_Per_Workgroup",
                   mostLds),
        std::tuple(&found.threads, "Workgroup_Size", maxBlockSize)}) {
    WT_TRY(*field, row.count(column, most));
  }
  return found;
}

static Expected<std::optional<double>> readValue(const CsvRow &row,
                                                 StringRef column) {
  WT_TRY(std::optional<double> value, row.number(column));
  if (value && (*value < 0 || *value > 0x1p64))
    return makeError("{0} is {1:e}, which no counter can hold", column, *value);
  return value;
}

/// All but the counters.
static Expected<Dispatch> readDispatch(const CsvRow &row) {
  Dispatch dispatch;
  WT_TRY(dispatch.kernel, row.text(kernelColumn));
  if (dispatch.kernel.empty())
    return makeError("{0} is empty", kernelColumn);
  WT_TRY(dispatch.agent, row.text("Agent_Id|GPU_ID"));
  WT_TRY(dispatch.resources, readResources(row));
  return dispatch;
}

static Expected<Dispatch> readWideRow(const CsvRow &row, bool sumsWaves) {
  WT_TRY(Dispatch dispatch, readDispatch(row));
  for (auto [name, value] : llvm::zip(counterNames, dispatch.counters)) {
    WT_TRY(value, readValue(row, name));
  }
  if (sumsWaves && row.has(accumulator)) {
    WT_TRY(dispatch.counters[WaveCycles], readValue(row, accumulator));
  }
  return dispatch;
}

namespace {

/// Joins the rows of each dispatch. A file may hold millions of dispatches, so
/// what they share is kept once.
class Gatherer {
public:
  Error add(const CsvRow &row) {
    WT_TRY(Part part, identify(row));
    WT_TRY(StringRef name, row.text("Counter_Name"));
    if (name.equals_insensitive(accumulator)) {
      name = counterNames[WaveCycles];
      usesAccumulator = true;
    } else if (name.starts_with("SQ") && name.contains("_LEVEL") &&
               !name.starts_with("SQ_LEVEL_WAVES")) {
      hasOtherLevel = true;
    }
    if (!row.has("Counter_Value"))
      return makeError("the header has no column 'Counter_Value'");
    for (auto [known, slot] : llvm::zip(counterNames, part.values)) {
      if (!name.equals_insensitive(known))
        continue;
      WT_TRY(std::optional<double> value, readValue(row, "Counter_Value"));
      slot = value.value_or(NAN);
    }
    if (parts.size() > passStart && parts.back().key() == part.key())
      return merge(parts.back(), part);
    parts.push_back(part);
    return Error::success();
  }

  /// Leaves one part for each dispatch of the file that has just been added.
  Error endPass() {
    auto first = parts.begin() + ptrdiff_t(passStart), kept = first;
    if (!std::ranges::is_sorted(first, parts.end(), {}, &Part::key))
      std::ranges::sort(first, parts.end(), {}, &Part::key);
    for (auto part = first; part != parts.end(); ++part) {
      if (usesAccumulator && hasOtherLevel)
        part->values[WaveCycles] = NAN;
      if (kept != first && kept[-1].key() == part->key())
        WT_CHECK(merge(kept[-1], *part));
      else
        *kept++ = *part;
    }
    parts.erase(kept, parts.end());
    usesAccumulator = hasOtherLevel = false;
    ++passes;
    passStart = parts.size();
    return Error::success();
  }

  Error finish(llvm::function_ref<Error(const Dispatch &)> visit) {
    if (passes > 1)
      std::ranges::sort(parts, {}, [](const Part &part) {
        return std::pair(part.key(), part.pass);
      });
    while (!parts.empty()) {
      Part whole = parts.front();
      for (parts.pop_front();
           !parts.empty() && parts.front().key() == whole.key();
           parts.pop_front())
        joinPass(whole, parts.front());
      WT_CHECK(visit(toDispatch(whole)));
    }
    return Error::success();
  }

private:
  /// A kernel, its GPU and its resources.
  using Origin = std::tuple<StringRef, StringRef, KernelResources>;

  struct Part {
    const Origin *origin;
    int64_t id;
    int32_t process, pass;
    /// NaN stands for none, at half the size of an optional.
    std::array<double, NumCounters> values;

    std::tuple<int64_t, int64_t, const Origin &> key() const {
      return {process, id, *origin};
    }
  };

  Expected<Part> identify(const CsvRow &row) {
    WT_TRY(Dispatch dispatch, readDispatch(row));
    WT_TRY(std::optional<int64_t> id, row.count("Dispatch_Id"));
    if (!id)
      return makeError("the row has no Dispatch_Id");
    WT_TRY(std::optional<int64_t> process, row.count("Process_Id", INT32_MAX));
    Part part{
        originOf(dispatch), *id, int32_t(process.value_or(0)), passes, {}};
    part.values.fill(NAN);
    return part;
  }

  const Origin *originOf(const Dispatch &dispatch) {
    Origin origin(dispatch.kernel, dispatch.agent, dispatch.resources);
    if (!parts.empty() && *parts.back().origin == origin)
      return parts.back().origin;
    origin = {strings.save(dispatch.kernel), strings.save(dispatch.agent),
              dispatch.resources};
    return &*origins.insert(origin).first;
  }

  static Error merge(Part &whole, const Part &part) {
    for (auto [name, kept, added] :
         llvm::zip(counterNames, whole.values, part.values)) {
      if (std::isnan(added))
        continue;
      if (!std::isnan(kept) && kept != added)
        return makeError("dispatch {0} has two values of {1}; keep each run in "
                         "a file of its own",
                         whole.id, name);
      kept = added;
    }
    return Error::success();
  }

  /// A pass may be slower than another, so its sums count against its own
  /// cycles.
  static void joinPass(Part &whole, const Part &part) {
    double scale = whole.values[ActiveCycles] / part.values[ActiveCycles];
    for (auto [counter, kept, added] :
         llvm::enumerate(whole.values, part.values))
      if (std::isnan(kept))
        kept = added *
               (counter < MeanWavesPerCu && std::isnormal(scale) ? scale : 1);
  }

  static Dispatch toDispatch(const Part &part) {
    Dispatch dispatch;
    std::tie(dispatch.kernel, dispatch.agent, dispatch.resources) =
        *part.origin;
    for (auto [value, counter] : llvm::zip(part.values, dispatch.counters))
      if (!std::isnan(value))
        counter = value;
    return dispatch;
  }

  llvm::BumpPtrAllocator allocator;
  llvm::UniqueStringSaver strings{allocator};
  std::set<Origin> origins;
  std::deque<Part> parts;
  size_t passStart = 0;
  int32_t passes = 0;
  bool usesAccumulator = false, hasOtherLevel = false;
};

} // namespace

Error wavetune::forEachDispatch(
    ArrayRef<std::string> paths,
    llvm::function_ref<Error(const Dispatch &)> visit) {
  Gatherer gatherer;
  for (const std::string &path : paths) {
    bool sumsWaves =
        llvm::sys::path::filename(path).contains("SQ_LEVEL_WAVES.");
    auto add = [&](const CsvRow &row) -> Error {
      if (row.has("Counter_Name"))
        return gatherer.add(row);
      WT_TRY(Dispatch dispatch, readWideRow(row, sumsWaves));
      return visit(dispatch);
    };
    WT_CHECK(isSqliteFile(path) ? forEachRocpdCounter(path, add)
                                : forEachCsvRow(path, kernelColumn, add));
    WT_CHECK(withContext(path, gatherer.endPass()));
  }
  return gatherer.finish(visit);
}
