// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "wavetune/Driver/KernelCache.h"

#include "wavetune/Driver/KernelChoice.h"
#include "wavetune/Export/Export.h"
#include "wavetune/Ops/Gemm/Ranges.h"
#include "wavetune/Support/Files.h"
#include "wavetune/Support/Program.h"

#include "llvm/Support/CachePruning.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Process.h"

using namespace wavetune;
namespace fs = llvm::sys::fs;

Expected<KernelCache> KernelCache::open(const Target &target,
                                        StringRef database) {
  llvm::SmallString<128> path(
      llvm::sys::Process::GetEnv("WAVETUNE_CACHE").value_or(""));
  if (path.empty()) {
    if (!llvm::sys::path::cache_directory(path))
      return makeError("there is no home directory for the kernels' cache; "
                       "set WAVETUNE_CACHE");
    llvm::sys::path::append(path, "wavetune");
  }
  std::error_code code = fs::make_absolute(path);
  // Whoever may write there can run code as this user.
  if (!code)
    code = fs::create_directories(path, /*IgnoreExisting=*/true, fs::owner_all);
  if (code)
    return makeError("cannot make the kernels' cache '{0}': {1}; set "
                     "WAVETUNE_CACHE to another directory",
                     path, code.message());
  llvm::pruneCache(path, {.Expiration = std::chrono::days(30),
                          .MaxSizeBytes = uint64_t(1) << 30});
  WT_TRY(Database opened, Database::openForLookups(database));
  return KernelCache(target, std::move(opened), path.str().str());
}

Expected<GemmProblem> KernelCache::widen(const GemmProblem &problem) const {
  if (problem.hasRange()) {
    WT_TRY(std::optional<GemmProblem> stored,
           storedRange(problem, [&](const AnyProblem &bucket) {
             return nearestStored(database, target, bucket);
           }));
    return stored.value_or(problem);
  }
  WT_TRY(Found found, lookup(database, target, problem));
  GemmProblem bucket = problem;
  if (found.match <= Match::SameChip) {
    const GemmProblem &entry = *asGemm(found.source->problem);
    if (!entry.hasRange())
      return problem;
    bucket.leastM = entry.leastM;
    bucket.m = entry.m;
  } else {
    bucket.leastM = 1;
    bucket.m = bucketEnd(problem.m);
    bucket = bucketsOf(bucket).back();
  }
  // These strides hold for one M only.
  bool isFixed = problem.strideA || problem.strideC ||
                 llvm::errorToBool(checkSupported(bucket, target));
  return isFixed ? problem : bucket;
}

Expected<llvm::json::Array>
KernelCache::rowsTunedAlone(const GemmProblem &bucket) const {
  constexpr size_t searched = 256;
  GemmProblem middle = bucket;
  middle.m = (bucket.m + std::exchange(middle.leastM, 0)) / 2;
  WT_TRY(std::vector<AnyProblem> stored,
         nearestStored(database, target, middle, searched));
  llvm::json::Array rows;
  for (const AnyProblem &each : stored)
    if (covers(bucket, *asGemm(each)))
      rows.push_back(asGemm(each)->m);
  return rows;
}

/// A library ends with the digest of the rest, since loading a damaged one
/// would crash its user.
static bool isIntact(StringRef path) {
  std::optional<std::string> file =
      llvm::expectedToOptional(readWholeFile(path));
  size_t size = digestOf("").size();
  return file && file->size() > size &&
         StringRef(*file).ends_with(digestOf(StringRef(*file).drop_back(size)));
}

/// Another build of wavetune may make other code from the same parameters.
static std::string programStamp() {
  fs::file_status status;
  std::ignore = fs::status(thisExecutable(), status);
  return llvm::formatv(
      "{0} {1}", status.getSize(),
      status.getLastModificationTime().time_since_epoch().count());
}

static Error build(Export &library, ArrayRef<Found> choices, StringRef path) {
  for (auto [bucket, found] :
       llvm::zip_equal(library.functions.front().buckets, choices)) {
    WT_TRY(bucket.kernels.emplace_back(),
           ExportedKernel::compileToLink(bucket.problem, found.params,
                                         library.targets.front(),
                                         toString(found.match)));
  }
  WT_TRY(std::string code, library.sharedLibrary());
  // Only a new file leaves a process that has the old one loaded unharmed.
  return llvm::writeToOutput(path, [&](llvm::raw_ostream &os) {
    os << code << digestOf(code);
    return Error::success();
  });
}

Expected<Row> KernelCache::provide(const GemmProblem &problem) {
  WT_CHECK(checkSupported(problem, target));
  WT_TRY(GemmProblem wanted, widen(problem));
  std::vector<GemmProblem> buckets = {wanted};
  if (problem.hasRange())
    buckets = bucketsAround(wanted);
  GemmProblem whole = wanted;
  whole.leastM = buckets.front().leastM;

  WT_TRY(Export library, Export::create("wavetune", target));
  ExportedFunction &function = library.functions.emplace_back(whole);
  Row row{{"problem", whole.key()}, {"target", target.str()}};
  std::string recipe = programStamp() + target.describe();
  std::vector<Found> choices;
  Found worst = {.match = Match::Exact};
  int64_t workspaceBytes = 0;
  llvm::json::Array ends, arguments;
  for (const GemmProblem &bucket : buckets) {
    WT_TRY(Found found, lookup(database, target, bucket));
    function.buckets.push_back({bucket});
    recipe += bucket.key() + toString(found.params);
    ends.push_back(bucket.m);
    workspaceBytes = std::max(
        workspaceBytes, planGemm(bucket, found.params, target).workspaceBytes);
    marks.mark(row, found.source);
    if (bucket.leastM >= wanted.leastM && found.match >= worst.match)
      worst = found;
    choices.push_back(std::move(found));
  }
  // `pruneCache` touches only files with this prefix.
  std::string path = directory + "/llvmcache-" + digestOf(recipe) + ".so";
  if (!isIntact(path))
    WT_CHECK(build(library, choices, path));
  WT_CHECK(reportMatch(worst.match, worst.explanation, /*strict=*/false));

  for (const Operand &operand : whole.operands())
    arguments.push_back(std::string(operand.name));
  row["match"] = toString(worst.match);
  row["library"] = textField(path);
  row["function"] = library.functionName(whole);
  row["arguments"] = std::move(arguments);
  row["workspace_bytes"] = workspaceBytes;
  row["least_m"] = whole.hasRange() ? whole.leastM : whole.m;
  row["bucket_ends"] = std::move(ends);
  if (whole.hasRange() && !problem.hasRange()) {
    WT_TRY(row["tuned_alone"], rowsTunedAlone(whole));
  }
  return row;
}
