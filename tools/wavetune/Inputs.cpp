// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Inputs.h"

#include "wavetune/Database/TextFormat.h"
#include "wavetune/Driver/ProblemInput.h"
#include "wavetune/Ops/Gemm/Linalg/MlirGemms.h"

#include "llvm/Support/Path.h"

#include "llvm/ADT/StringExtras.h"

using namespace wavetune;
namespace fs = llvm::sys::fs;

Expected<SmallVector<DataType>> wavetune::readTypes(const Arguments &args) {
  SmallVector<DataType> types;
  for (const std::string &list : args.values(OPT_data_type)) {
    for (StringRef name : llvm::split(list, ',')) {
      Expected<DataType> type = parseDataType(name.trim());
      if (!type)
        return asUsageError(withContext("--data-type", type.takeError()));
      types.push_back(*type);
    }
  }
  return types;
}

Expected<std::string> wavetune::readDefaults(const Arguments &args) {
  std::string defaults = llvm::join(args.values(OPT_defaults), " ");
  WT_CHECK(asUsageError(
      withContext("--defaults", flagsSupplied("", defaults).takeError())));
  return defaults;
}

static Expected<ProblemList> readUncut(const Arguments &args) {
  std::vector<std::string> dims = args.values(OPT_dim);
  WT_CHECK(asUsageError(checkDims(llvm::to_vector_of<StringRef>(dims))));
  WT_TRY(SmallVector<DataType> types, readTypes(args));
  WT_TRY(std::string defaults, readDefaults(args));
  return readProblems({args.values(OPT_config_file), args.values(OPT_config),
                       types, defaults, dims, !args.has(OPT_no_fuse),
                       args.has(OPT_skip_bad_rows)});
}

/// A range stays in one shard, where its buckets can learn from each other.
static Expected<ProblemList> readShard(const Arguments &args) {
  if (!args.has(OPT_config_file) && !args.has(OPT_config))
    return usageError("no GEMM was given; use -c FILE or --config \"LINE\"");
  if (!args.has(OPT_shard))
    return readUncut(args);
  WT_TRY(Shard shard, Shard::parse(args.value(OPT_shard)));
  WT_TRY(ProblemList list, readUncut(args));
  size_t all = list.problems.size();
  list.problems = shard.select(list.problems);
  llvm::errs() << llvm::formatv("shard {0}/{1}: {2} of {3} problems\n",
                                shard.index, shard.count, list.problems.size(),
                                all);
  return list;
}

Expected<ProblemList> wavetune::readProblems(const Arguments &args) {
  WT_TRY(ProblemList list, readShard(args));
  if (args.has(OPT_strict))
    WT_CHECK(withContext("--strict", list.checkComplete()));
  return list.inBuckets();
}

Expected<ProblemList> wavetune::readProblemsToBuild(const Arguments &args) {
  WT_TRY(ProblemList list, readShard(args));
  if (args.has(OPT_strict))
    WT_CHECK(withContext("--strict writes nothing", list.checkComplete()));
  return list;
}

Expected<ProblemList> wavetune::readProblemsIfGiven(const Arguments &args) {
  WT_TRY(ProblemList list, readUncut(args));
  return list.inBuckets();
}

static Expected<Target> parseTarget(const Arguments &args, StringRef text) {
  WT_TRY(Target target, asUsageError(Target::parse(text)));
  if (!target.isKnownToLlvm())
    reportWarning("wavetune's LLVM does not know " + target.cpuName() +
                  ", so nothing can be compiled for it");
  WT_TRY(std::optional<int64_t> threads, args.positive(OPT_threads));
  WT_TRY(target,
         withThreads(target, threads, text.contains_insensitive("threads=")));
  WT_TRY(std::optional<int64_t> numCu, args.positive(OPT_num_cu));
  WT_TRY(std::optional<int64_t> numXcd, args.positive(OPT_num_xcd));
  if (!numCu && !numXcd)
    return target;
  return asUsageError(target.withCounts(numCu, numXcd));
}

Expected<Target> wavetune::readTarget(const Arguments &args) {
  WT_TRY(StringRef text, args.required(OPT_target));
  return parseTarget(args, text);
}

Expected<std::vector<Target>> wavetune::readTargets(const Arguments &args) {
  WT_CHECK(args.required(OPT_target).takeError());
  std::vector<Target> targets;
  for (const std::string &text : args.values(OPT_target)) {
    WT_TRY(Target target, parseTarget(args, text));
    targets.push_back(target);
  }
  return targets;
}

std::string wavetune::readDatabasePath(const Arguments &args) {
  return databasePath(args.value(OPT_db));
}

Error wavetune::checkNotOutput(const Arguments &args, StringRef input) {
  if (fs::equivalent(input, args.value(OPT_output)))
    return usageError("-o would overwrite the input '{0}'; name another file",
                      input);
  return Error::success();
}

Error wavetune::checkOutputFile(const Arguments &args, OutputKind kind) {
  StringRef path = args.value(OPT_output, "-");
  if (path == "-")
    return Error::success();
  std::vector<std::string> inputs = args.values(OPT_config_file);
  inputs.push_back(readDatabasePath(args));
  for (const std::string &input : inputs)
    WT_CHECK(checkNotOutput(args, input));
  WT_CHECK(checkNotDatabase(path));
  if (kind != OutputKind::TuningFile && isTuningFile(path))
    return usageError("'{0}' is a tuning file, and would be overwritten; name "
                      "another file, or remove it first",
                      path);
  if (kind != OutputKind::JsonLines && isJsonLinesFile(path))
    return usageError("'{0}' is a database as JSON Lines, and would be "
                      "overwritten; name another file, or remove it first",
                      path);
  if (fs::is_directory(path))
    return makeError("cannot write '{0}': it is a directory", path);
  StringRef parent = llvm::sys::path::parent_path(path);
  if (!parent.empty() && !fs::is_directory(parent))
    return makeError("cannot write '{0}': there is no directory '{1}'", path,
                     parent);
  return Error::success();
}

Expected<std::optional<TimeLimit>>
wavetune::readTimeLimit(const Arguments &args) {
  if (!args.has(OPT_time_limit))
    return std::nullopt;
  return asUsageError(
      TimeLimit::parse(args.value(OPT_time_limit), TimeLimit::Clock::now()));
}

Expected<uint64_t> wavetune::readSeed(const Arguments &args) {
  uint64_t seed = 0;
  if (args.value(OPT_seed, "0").getAsInteger(10, seed))
    return usageError("--seed must be a number from 0 up, not '{0}'",
                      args.value(OPT_seed));
  return seed;
}

Expected<std::optional<Target>>
wavetune::readTargetIfGiven(const Arguments &args) {
  if (!args.has(OPT_target) && !args.has(OPT_num_cu) && !args.has(OPT_num_xcd))
    return std::nullopt;
  return readTarget(args);
}

Expected<std::optional<Family>> wavetune::readFamily(const Arguments &args) {
  if (!args.has(OPT_family))
    return std::nullopt;
  return asUsageError(parseFamily(args.value(OPT_family)));
}

Error wavetune::checkOneStandardOutput(const Arguments &args) {
  if (args.value(OPT_output) == "-" && args.has(OPT_json))
    return usageError("-o - and --json both write to standard output; give -o "
                      "a file");
  return Error::success();
}

Expected<Baseline> wavetune::loadBaseline(const Arguments &args) {
  if (args.values(OPT_baseline).size() > 1)
    return usageError("give one --baseline FILE");
  WT_TRY(SmallVector<DataType> types, readTypes(args));
  StringRef path = args.value(OPT_baseline);
  WT_TRY(std::string defaults, readDefaults(args));
  WT_TRY(Baseline baseline, readBaseline(path, args.has(OPT_skip_bad_rows),
                                         soleType(types), defaults));
  for (const std::string &note : baseline.notes)
    reportWarning(note);
  constexpr size_t shown = 20;
  for (const std::string &reason : ArrayRef(baseline.leftOut).take_front(shown))
    reportWarning("left out " + reason);
  if (baseline.leftOut.size() > shown)
    reportWarning(
        llvm::formatv("left out {0} more", baseline.leftOut.size() - shown));
  if (baseline.figures.empty())
    return makeError("the baseline '{0}' holds no time of a GEMM; give the "
                     "output of a benchmark or of a tuning run",
                     path);
  return baseline;
}

Expected<DeviceChoice> wavetune::readDeviceChoice(const Arguments &args) {
  DeviceChoice choice = {args.value(OPT_device).str()};
  WT_TRY(choice.threads, args.positive(OPT_threads));
  WT_TRY(choice.target, readTargetIfGiven(args));
  return choice;
}

Expected<KernelChooser> wavetune::openChooser(const Arguments &args,
                                              const Target &target) {
  return KernelChooser::open(target, args.value(OPT_params), args.value(OPT_db),
                             args.has(OPT_strict));
}
