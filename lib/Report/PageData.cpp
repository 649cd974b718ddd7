// Gathers what the report's page shows.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "wavetune/Report/Html.h"

#include "wavetune/Database/KernelEntry.h"
#include "wavetune/Database/Standing.h"
#include "wavetune/Ops/Gemm/Space.h"
#include "wavetune/Report/Comparison.h"
#include "wavetune/Report/Gain.h"
#include "wavetune/Report/Influence.h"
#include "wavetune/Report/Roofline.h"
#include "wavetune/Report/ShortNames.h"
#include "wavetune/Target/DeviceName.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Demangle/Demangle.h"

#include <map>
#include <set>

using namespace wavetune;
namespace json = llvm::json;

static json::Value text(StringRef bytes) { return json::fixUTF8(bytes); }

static double rateOf(const GemmProblem &problem, double microseconds) {
  return Figure{.problem = problem, .microseconds = microseconds}.tflops();
}

static json::Object keyFields(const Target &target,
                              const GemmProblem &problem) {
  return json::Object{{"name", shortName(problem)},
                      {"key", problem.key()},
                      {"device", target.describe()}};
}

template <typename Entry>
static void addOrigin(json::Object &row, const Entry &entry) {
  bool scripted = namesStandIn(entry.runtime);
  row["origin"] = scripted ? "scripted" : toString(entry.origin);
  if (!entry.target.isHost())
    row["runtime"] = text(entry.runtime);
}

/// Adds the search that led to `entry`, and its gain over the cost model's
/// choice.
static Error addSearch(json::Object &row, const Database &database,
                       const Trial &entry) {
  WT_TRY(std::vector<Trial> trials,
         database.trials(entry.target, entry.problem));
  std::string untuned = trials.size() > 1 ? untunedParams(entry) : "";
  // The finalists of a run are stored at one instant, with their winner.
  std::set<int64_t> finals;
  for (const Trial &trial : trials)
    if (trial.winner)
      finals.insert(trial.created);

  json::Array rates;
  for (const Trial &trial : trials) {
    const std::optional<double> &time = trial.microseconds;
    if (!isTakenAlike(trial, entry) || finals.contains(trial.created))
      continue;
    if (time && trial.params == untuned)
      row["untuned_tflops"] = rateOf(*asGemm(entry.problem), *time);
    if (time)
      rates.push_back(rateOf(*asGemm(entry.problem), *time));
    else if (!trial.failure.empty())
      rates.push_back(nullptr);
  }
  if (std::optional<double> gain = gainOverUntuned(entry, trials))
    row["speedup"] = *gain;
  if (entry.origin == Origin::Measured && rates.size() > 1)
    row["search"] = std::move(rates);
  return Error::success();
}

/// A database holds no product name, so peaks are told by their target.
static Expected<const Peaks *> findPeaks(ArrayRef<Peaks> all,
                                         const Target &target) {
  const Peaks *found = nullptr;
  for (const Peaks &peaks : all) {
    std::optional<Target> own = peaks.target;
    if (!own)
      own = llvm::expectedToOptional(Target::parse(peaks.name));
    if (own ? relate(*own, target) > Relation::Compatible
            : peaks.name != target.cpuName())
      continue;
    if (found)
      return makeError("both {0} and {1} fit this device; give --arch-json one "
                       "file",
                       found->name, peaks.name);
    found = &peaks;
  }
  if (found)
    return found;
  return makeError("{0}run 'wavetune device --measure --arch-json DIR' on this "
                   "device, and give 'report' the same --arch-json",
                   all.empty() ? "" : "the peaks given are another device's; ");
}

static Error addRoof(json::Object &row, ArrayRef<Peaks> all, const Trial &entry,
                     double tflops) {
  WT_TRY(const Peaks *peaks, findPeaks(all, entry.target));
  WT_TRY(Roofline roofline,
         findRoofline(*asGemm(entry.problem), entry.target, *peaks));
  row["roof"] = json::Object{
      {"percent", 100 * tflops / roofline.tflops},
      {"peak", roofline.peak},
      {"tflops", roofline.peakTflops},
      {"gbps", peaks->memoryGbps},
      {"source", text(peaks->name + (peaks->source.empty() ? "" : ", ") +
                      peaks->source)}};
  if (StringRef excess =
          explainExcess(roofline, tflops, entry.caches == Caches::Cold);
      !excess.empty())
    row["roof_note"] = excess;
  return Error::success();
}

static json::Object baselineFields(const Comparison &row,
                                   const Figure &theirs) {
  json::Array flags;
  for (const std::string &flag : row.unlike)
    flags.push_back(text(flag));
  StringRef verdict = row.isSlower() ? "slower" : "within noise";
  return json::Object{
      {"us", theirs.microseconds},
      {"speedup", row.isFaster() || row.isSlower() ? row.speedup() : 1},
      {"verdict", row.isFaster() ? "faster" : verdict},
      {"flags", std::move(flags)},
      {"origin", text(theirs.standIn ? "scripted" : theirs.origin)},
      {"device", theirs.describeDevice()},
      {"source", text(theirs.source)}};
}

static json::Value kernelFields(const KernelEntry &entry,
                                ArrayRef<KernelEntry> all) {
  std::vector<const KernelEntry *> trials = trialsBehind(entry, all);
  json::Array influences;
  for (const auto &[parameter, best, factor] : influencesIn(trials))
    influences.push_back(json::Object{{"parameter", text(parameter)},
                                      {"best", text(best)},
                                      {"factor", factor}});
  json::Array points;
  for (const SweepPoint &point : entry.sweep)
    points.push_back(json::Object{{"pair", text(point.pair)},
                                  {"waves", point.occupancy},
                                  {"spills", point.spills},
                                  {"speedup", point.speedup},
                                  {"us", point.microseconds}});
  json::Object row{{"kernel", text(llvm::demangle(entry.kernel))},
                   {"parameters", text(toString(entry.parameters))},
                   {"trials", trials.size()},
                   {"influences", std::move(influences)},
                   {"device", entry.target.describe()},
                   {"waves_per_eu", wavesPerEuText(entry)},
                   {"speedup", entry.speedup},
                   {"points", std::move(points)}};
  addOrigin(row, entry);
  return row;
}

namespace {
class PageWriter {
public:
  PageWriter(json::OStream &out, const Database &database,
             const ReportOptions &options)
      : out(out), database(database), options(options) {}
  Error write();

private:
  bool isShown(const Target &target) const {
    return !options.target ||
           relate(target, *options.target) != Relation::Unrelated;
  }
  /// Writes the array `name`, whose elements `body` writes.
  Error array(StringRef name, llvm::function_ref<Error()> body);
  Error readComparisons();
  Error writeProblem(const Trial &entry);
  Error writeMisses();
  std::vector<Target> lookupTargets(const std::optional<Target> &device) const;

  json::OStream &out;
  const Database &database;
  const ReportOptions &options;
  /// Those that have an entry.
  std::vector<Target> targets;
  /// By our device and the problem.
  std::map<std::pair<std::string, GemmProblem>, json::Object> comparisons;
  int64_t lookups = 0;
};
} // namespace

Error PageWriter::array(StringRef name, llvm::function_ref<Error()> body) {
  out.attributeBegin(name);
  out.arrayBegin();
  Error error = body();
  out.arrayEnd();
  out.attributeEnd();
  return error;
}

Error PageWriter::readComparisons() {
  if (!options.baseline)
    return Error::success();
  WT_TRY(std::vector<Comparison> rows,
         compare(database, *options.baseline, {.target = options.target}));
  for (const Comparison &row : rows) {
    if (!row.ours || !row.theirs)
      continue;
    // A result that differs in beta stands in only where there is no other.
    std::pair key(row.ours->describeDevice(), row.ours->problem);
    if (row.theirs->problem == row.ours->problem || !comparisons.contains(key))
      comparisons[key] = baselineFields(row, *row.theirs);
  }
  return Error::success();
}

Error PageWriter::writeProblem(const Trial &entry) {
  if (!asGemm(entry.problem) || !isShown(entry.target))
    return Error::success();
  if (!llvm::is_contained(targets, entry.target))
    targets.push_back(entry.target);
  json::Object row = keyFields(entry.target, *asGemm(entry.problem));
  if (std::optional<double> calls =
          options.list.statedCallsOf(*asGemm(entry.problem)))
    row["calls"] = *calls;
  row["inputs"] = asGemm(entry.problem)->inputTypes();
  row["family"] = toString(entry.family);
  row["params"] = text(entry.params);
  addOrigin(row, entry);
  if (std::optional<double> time = entry.microseconds) {
    double tflops = rateOf(*asGemm(entry.problem), *time);
    row["us"] = *time;
    row["tflops"] = tflops;
    row["flops_per_byte"] = flopsPerByte(*asGemm(entry.problem));
    if (Error error = addRoof(row, options.peaks, entry, tflops))
      row["roof_note"] = text(toString(std::move(error)));
    if (entry.family == Family::Wavetune) {
      WT_CHECK(addSearch(row, database, entry));
      if (auto node = comparisons.extract(
              {entry.target.describe(), *asGemm(entry.problem)}))
        row["baseline"] = std::move(node.mapped());
    }
  }
  out.value(std::move(row));
  return Error::success();
}

/// Those of ours that are a baseline's `device`, or all if it names none.
std::vector<Target>
PageWriter::lookupTargets(const std::optional<Target> &device) const {
  std::vector<Target> found =
      options.target ? std::vector{*options.target} : targets;
  if (!device)
    return found;
  llvm::erase_if(found, [&](const Target &own) {
    return relate(own, *device) > Relation::Compatible;
  });
  if (found.empty() && !options.target)
    found.push_back(*device);
  return found;
}

Error PageWriter::writeMisses() {
  std::map<std::pair<std::string, GemmProblem>, Target> asked;
  auto ask = [&](const GemmProblem &problem,
                 const std::optional<Target> &device) -> Error {
    std::vector<Target> found = lookupTargets(device);
    if (found.empty() && !device)
      return makeError("the database has no GEMM to take a target from; give "
                       "--target, or tune first");
    for (const Target &target : found)
      asked.try_emplace({target.describe(), problem}, target);
    return Error::success();
  };
  for (const GemmProblem &problem : options.list.problems)
    WT_CHECK(ask(problem, std::nullopt));
  if (options.baseline)
    for (const Figure &figure : options.baseline->figures)
      WT_CHECK(ask(figure.problem, figure.target));
  for (const auto &[key, target] : asked) {
    const GemmProblem &problem = key.second;
    ++lookups;
    Expected<Found> found = lookup(database, target, problem);
    if (found.errorIsA<DatabaseError>())
      return found.takeError();
    if (found && !isMiss(found->match))
      continue;
    json::Object row = keyFields(target, problem);
    row["match"] = toString(found ? found->match : Match::None);
    row["explanation"] =
        text(found ? found->explanation : toString(found.takeError()));
    out.value(std::move(row));
  }
  return Error::success();
}

Error PageWriter::write() {
  WT_TRY(std::vector<KernelEntry> kernels, currentKernelEntries(database));
  WT_TRY(std::vector<KernelEntry> withTrials, database.allKernelEntries());
  llvm::erase_if(kernels, [&](const KernelEntry &entry) {
    return !isShown(entry.target);
  });
  WT_CHECK(readComparisons());
  out.attribute("sources", text(llvm::join(options.sources, " · ")));
  out.attribute("kernels", json::Array(llvm::map_range(
                               kernels, [&](const KernelEntry &entry) {
                                 return kernelFields(entry, withTrials);
                               })));
  WT_CHECK(array("problems", [&] {
    return database.list(Database::Listed::Entries,
                         std::bind_front(&PageWriter::writeProblem, this));
  }));
  WT_CHECK(array("misses", [&] { return writeMisses(); }));
  out.attribute("lookups", lookups);
  return Error::success();
}

Error wavetune::writePageData(json::OStream &out, const Database &database,
                              const ReportOptions &options) {
  out.objectBegin();
  Error error = PageWriter(out, database, options).write();
  out.objectEnd();
  return error;
}
