// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Inputs.h"

#include "wavetune/Database/Database.h"
#include "wavetune/Formats/GemmConfig.h"

#include "llvm/Support/Path.h"

#include <set>

using namespace wavetune;
namespace fs = llvm::sys::fs;

static Expected<SmallVector<ElementType>> readTypes(const Arguments &args) {
  SmallVector<ElementType> types;
  for (const std::string &list : args.values(OPT_data_type)) {
    for (StringRef name : llvm::split(list, ',')) {
      Expected<ElementType> type = parseElementType(name.trim());
      if (!type)
        return asUsageError(withContext("--data-type", type.takeError()));
      types.push_back(*type);
    }
  }
  return types;
}

static Expected<std::vector<GemmProblem>>
readLine(StringRef line, ArrayRef<ElementType> types) {
  Expected<std::vector<GemmProblem>> problems = parseConfigLine(line, types);
  if (!problems)
    return asUsageError(withContext("--config", problems.takeError()));
  if (problems->empty())
    return usageError("--config holds no GEMM; give one such as "
                      "\"-t f32 -m 64 -n 64 -k 64\"");
  return problems;
}

Expected<std::vector<GemmProblem>>
wavetune::readProblems(const Arguments &args) {
  if (!args.has(OPT_config_file) && !args.has(OPT_config))
    return usageError("no GEMM was given; use -c FILE or --config \"LINE\"");
  WT_TRY(SmallVector<ElementType> types, readTypes(args));

  std::vector<GemmProblem> problems;
  for (const std::string &path : args.values(OPT_config_file)) {
    WT_TRY(std::vector<GemmProblem> more, readConfigFile(path, types));
    llvm::append_range(problems, more);
  }
  for (const std::string &line : args.values(OPT_config)) {
    WT_TRY(std::vector<GemmProblem> more, readLine(line, types));
    llvm::append_range(problems, more);
  }
  std::set<GemmProblem> seen;
  llvm::erase_if(problems, [&](const GemmProblem &problem) {
    return !seen.insert(problem).second;
  });
  return problems;
}

Expected<Target> wavetune::readTarget(const Arguments &args) {
  WT_TRY(StringRef text, args.required(OPT_target));
  WT_TRY(Target target, asUsageError(Target::parse(text)));
  WT_TRY(std::optional<int64_t> numCu, args.positive(OPT_num_cu));
  WT_TRY(std::optional<int64_t> numXcd, args.positive(OPT_num_xcd));
  if (!numCu && !numXcd)
    return target;
  return asUsageError(target.withCounts(numCu, numXcd));
}

std::string wavetune::readDatabasePath(const Arguments &args) {
  return databasePath(args.value(OPT_db));
}

Error wavetune::checkOutputFile(const Arguments &args) {
  StringRef path = args.value(OPT_output, "-");
  if (path == "-")
    return Error::success();
  std::vector<std::string> inputs = args.values(OPT_config_file);
  inputs.push_back(readDatabasePath(args));
  for (const std::string &input : inputs)
    if (fs::equivalent(path, input))
      return usageError("-o would overwrite the input '{0}'; name another file",
                        input);
  if (fs::is_directory(path))
    return makeError("cannot write '{0}': it is a directory", path);
  StringRef parent = llvm::sys::path::parent_path(path);
  if (!parent.empty() && !fs::is_directory(parent))
    return makeError("cannot write '{0}': there is no directory '{1}'", path,
                     parent);
  return Error::success();
}
