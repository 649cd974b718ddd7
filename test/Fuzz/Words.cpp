// The parsers of names, options and single lines.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Fuzz.h"
#include "wavetune/Database/JsonLines.h"
#include "wavetune/Database/KernelNames.h"
#include "wavetune/Ops/Gemm/Config.h"
#include "wavetune/Ops/Gemm/Linalg/MlirGemms.h"
#include "wavetune/Ops/Gemm/Space.h"
#include "wavetune/Ops/UserKernel/Expression.h"
#include "wavetune/Runtime/Device.h"
#include "wavetune/Target/DeviceName.h"
#include "wavetune/Target/VisibleDevices.h"
#include "wavetune/Transforms/PluginSettings.h"
#include "wavetune/Tuner/TimeLimit.h"

#include "../../tools/wavetune/Arguments.h"
#include "wavetune/Driver/ProblemInput.h"
#include "wavetune/Transforms/WavesDecision.h"

using namespace wavetune;
using namespace wavetune::fuzz;

static Register target("target", [](StringRef input) -> Error {
  auto [cpu, features] = input.split(' ');
  WT_TRY(Target parsed, features.empty() ? Target::parse(input)
                                         : Target::fromLlvm(cpu, features));
  Target again = readBack(Target::parse(parsed.str()));
  require(readBack(again.withCounts(parsed.numCu(), parsed.numXcd())) == parsed,
          "a target reads back");
  return Error::success();
});

static Register configLine("config-line", [](StringRef input) -> Error {
  std::ignore = isUnmodelled(input);
  WT_TRY(std::vector<GemmProblem> problems, parseConfigLine(input));
  require(problems.size() <= 12, "a line gives at most 12 problems");
  for (const GemmProblem &problem : problems) {
    require(readBack(parseGemmKey(problem.key())) == problem,
            "a key reads back");
    require(problem.flops() > 0 && problem.aBytes() > 0 &&
                problem.bBytes() > 0 && problem.cBytes() > 0,
            "sizes are positive");
  }
  return Error::success();
});

static Register params("params", [](StringRef input) -> Error {
  auto [name, text] = input.split(' ');
  WT_TRY(Target device, Target::parse(name));
  WT_TRY(GemmParams parsed, parseParams(text, defaultParams(device)));
  require(readBack(parseParams(toString(parsed), defaultParams(device))) ==
              parsed,
          "parameters read back");
  llvm::consumeError(
      checkValid({.m = 100, .n = 256, .k = 512}, parsed, device));
  return Error::success();
});

static Register jsonLine("json-line", [](StringRef input) -> Error {
  WT_TRY(Record record, parseRecord(input));
  // A sweep's points keep six digits.
  if (auto *entry = std::get_if<KernelEntry>(&record))
    entry->sweep = readBack(parseSweepPoints(toString(entry->sweep)));
  std::string line =
      std::visit([](const auto &one) { return toJsonLine(one); }, record);
  require(readBack(parseRecord(line)) == record, "a record reads back");
  return Error::success();
});

/// A pattern on the first line, and a symbol on the second.
static Register kernelNames("kernel-names", [](StringRef input) -> Error {
  auto [pattern, symbol] = input.split('\n');
  KernelNames names = KernelNames::ofSymbol(symbol);
  require(names.match(symbol).has_value(), "a symbol names its kernel");
  WT_CHECK(verifyKernelPattern(pattern));
  std::ignore = KernelNames::ofEntry(pattern).isNearly(symbol);
  std::ignore = specificityOf(pattern);
  return names.match(pattern) ? Error::success() : makeError("no match");
});

static Register deviceName("device-name", [](StringRef input) -> Error {
  auto [text, processor] = input.split('\n');
  std::string stem =
      nameDevice({.deviceString = text, .processor = processor}).stem;
  require(!stem.empty() && stem.size() <= ProductName::maxLength &&
              llvm::isAlnum(stem.front()) &&
              llvm::all_of(stem,
                           [](char c) {
                             return llvm::isAlnum(c) || c == '_' || c == '-';
                           }),
          "a name is a safe file stem");
  return Error::success();
});

static Register visibleDevices("visible-devices", [](StringRef input) -> Error {
  auto [rocr, hip] = input.split('\n');
  setenv("ROCR_VISIBLE_DEVICES", rocr.str().c_str(), /*replace=*/1);
  setenv("HIP_VISIBLE_DEVICES", hip.str().c_str(), /*replace=*/1);
  std::vector<std::string> warnings;
  std::vector<GpuFacts> gpus =
      selectVisible({{.uuid = "GPU-00aa"}, {.uuid = "GPU-00ab"}, {}}, warnings);
  for (const GpuFacts &gpu : gpus)
    require(llvm::count_if(gpus,
                           [&](const GpuFacts &other) {
                             return other.uuid == gpu.uuid;
                           }) == 1,
            "no GPU is listed twice");
  return warnings.empty() ? Error::success() : makeError("{0}", warnings[0]);
});

static const Processor &someProcessor() {
  static const Target device = readBack(Target::parse("gfx1100"));
  return *device.processor();
}

/// The values of `amdgpu-waves-per-eu`, `amdgpu-flat-work-group-size` and
/// `target-features`, one on each line.
static Register attributes("attributes", [](StringRef input) -> Error {
  auto [waves, rest] = input.split('\n');
  KernelBounds bounds;
  readBlockSizes(rest.split('\n').first, bounds);
  readFeatures(rest.split('\n').second, bounds);
  WT_TRY(WavesPerEu pair, WavesPerEu::parse(waves, someProcessor()));
  require(readBack(WavesPerEu::parse(pair.str(), someProcessor())) == pair,
          "a pair reads back");
  std::ignore = whyDropped(pair, bounds, someProcessor());
  return Error::success();
});

static Register expression("expression", [](StringRef input) -> Error {
  static const std::vector<Parameter> parameters = {{"A", {"0", "8"}},
                                                    {"B", {"1.5", "fast"}}};
  WT_TRY(Expression parsed, Expression::parse(input, parameters, "input"));
  return parsed.evaluate({1, 0}).takeError();
});

static Register pluginSettings("plugin-settings", [](StringRef input) {
  return PluginSettings::read(input).takeError();
});

static Error checkTimeLimit(StringRef text) {
  TimeLimit::Clock::time_point start;
  WT_TRY(TimeLimit limit, TimeLimit::parse(text, start));
  require(limit.nextDeadline(1, start) >= start, "no deadline is in the past");
  return Error::success();
}

/// The words after `wavetune tune`, one on each line.
static Register commandLine("command-line", [](StringRef input) -> Error {
  std::vector<std::string> words;
  for (StringRef word : llvm::split(input, '\n'))
    words.push_back(word.str());
  WT_TRY(Arguments args,
         Arguments::parse(
             llvm::to_vector(llvm::map_range(
                 words, [](const std::string &word) { return word.c_str(); })),
             TuneCommand));
  WT_CHECK(args.positive(OPT_budget).takeError());
  WT_CHECK(checkDims(args.value(OPT_dim, "1")));
  WT_CHECK(DeviceName::parse(args.value(OPT_device, "host")).takeError());
  WT_CHECK(parseDataType(args.value(OPT_data_type, "f16")).takeError());
  WT_TRY(Shard shard, Shard::parse(args.value(OPT_shard, "0/1")));
  require(shard.index < shard.count, "a shard is one of its parts");
  return checkTimeLimit(args.value(OPT_time_limit, "1"));
});
