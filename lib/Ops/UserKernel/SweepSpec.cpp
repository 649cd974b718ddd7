// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "wavetune/Ops/UserKernel/SweepSpec.h"

#include "SweepArguments.h"
#include "SweepParameters.h"

#include "wavetune/Search/Guard.h"
#include "wavetune/Support/Input.h"
#include "wavetune/Support/Lines.h"
#include "wavetune/Target/WavesPerEu.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/Regex.h"
#include "llvm/Support/StringSaver.h"

using namespace wavetune;

constexpr StringRef commonKeys[] = {"kernels",    "target",  "tolerance",
                                    "max_rounds", "timeout", "parameters",
                                    "constraints"};
constexpr StringRef sourceKeys[] = {"source", "compiler", "flags"};
constexpr StringRef applicationKeys[] = {"workloads", "build",       "header",
                                         "json",      "code_object", "figure",
                                         "better",    "check",       "name"};

/// Sets `to` from the value of `key`, if there is one.
template <typename T, typename Read, typename... Args>
static Error readOptional(const YamlNode &map, StringRef key, T &to, Read read,
                          const Args &...args) {
  if (const YamlNode *node = map.find(key)) {
    WT_TRY(to, std::invoke(read, *node, args...));
  }
  return Error::success();
}

/// Reads a list of things with distinct names.
template <typename T, typename... Params, typename... Args>
static Expected<std::vector<T>> readNamed(const YamlNode &list,
                                          Expected<T> (*read)(const YamlNode &,
                                                              Params...),
                                          const Args &...args) {
  if (list.kind == YamlNode::Null || list.items().empty())
    return list.mustBe("a list of one or more");
  std::vector<T> all;
  llvm::StringMap<unsigned> lines;
  for (const YamlNode &node : list.items()) {
    WT_TRY(T one, read(node, args...));
    one.place = node.place();
    WT_CHECK(readOptional(node, "name", one.name, &YamlNode::asText));
    if (one.name.empty() && list.items().size() > 1)
      return node.error("'name' is missing");
    if (one.name.empty())
      one.name = "default";
    if (auto [first, isNew] = lines.try_emplace(one.name, node.line); !isNew)
      return node.error("the name {0} is also on line {1}; each needs its own",
                        quote(one.name), first->second);
    all.push_back(std::move(one));
  }
  return all;
}

static Expected<int> readInt(const YamlNode &node, int least, int most) {
  return node.asInteger(least, most);
}

using Extents = std::array<uint32_t, 3> KernelWorkload::*;

static Error readExtents(const YamlNode &map, StringRef key, int64_t most,
                         Extents extents, KernelWorkload &workload,
                         SizeReader &reader) {
  WT_TRY(const YamlNode &node, map.require(key));
  if (node.items().empty() || node.items().size() > 3)
    return node.mustBe("X or [X, Y, Z]");
  for (auto [axis, item] : llvm::enumerate(node.items())) {
    auto set = [extents, axis = axis](KernelWorkload &of, int64_t size) {
      (of.*extents)[axis] = size;
    };
    WT_TRY(int64_t size, reader.read(item, 1, most, set));
    set(workload, size);
  }
  return Error::success();
}

/// Adds the workload's expressions to `kernel`.
static Expected<KernelWorkload>
readLaunch(const YamlNode &node, const SweepSpec &spec, KernelSpec *kernel) {
  WT_CHECK(node.checkKeys(
      "workload", {"name", "grid", "block", "dynamic_lds", "args", "globals"}));
  KernelWorkload workload;
  SizeReader reader = {spec.space.parameters};
  bool isTriton = spec.parameterUse() == ParameterUse::Keywords;
  for (StringRef key : {"block", "dynamic_lds", "globals"})
    if (const YamlNode *found = node.find(key); found && isTriton)
      return found->error("Triton chooses '{0}' itself; remove it", key);
  WT_CHECK(readExtents(node, "grid", UINT32_MAX, &KernelWorkload::grid,
                       workload, reader));
  if (!isTriton)
    WT_CHECK(readExtents(node, "block", maxBlockSize, &KernelWorkload::block,
                         workload, reader));
  int maxThreads = kernel->maxThreads.value_or(maxBlockSize);
  if (Error error = checkExtents(workload, maxThreads))
    return withContext(
        node.find(llvm::product_of(workload.block) > uint32_t(maxThreads)
                      ? "block"
                      : "grid")
            ->place(),
        std::move(error));
  if (const YamlNode *lds = node.find("dynamic_lds")) {
    WT_TRY(
        workload.dynamicLdsBytes,
        reader.read(*lds, 0, INT32_MAX, [](KernelWorkload &of, int64_t bytes) {
          of.dynamicLdsBytes = bytes;
        }));
  }
  WT_CHECK(readOptional(node, "args", workload.arguments, readArguments,
                        spec.directory, std::ref(reader)));
  WT_CHECK(readOptional(node, "globals", workload.globals, readGlobals,
                        spec.directory, std::ref(reader)));
  kernel->sizes.push_back(std::move(reader.sizes));
  return workload;
}

static Expected<std::vector<std::string>> readWords(const YamlNode &list) {
  std::vector<std::string> words;
  for (const YamlNode &item : list.items()) {
    if (item.kind != YamlNode::Scalar)
      return item.mustBe("a line or a list of words");
    words.push_back(item.text);
  }
  return words;
}

static Expected<std::vector<std::string>> readCandidates(const YamlNode &list) {
  if (list.kind == YamlNode::Null)
    return list.mustBe("a list of pairs, or [] for none");
  std::vector<std::string> pairs;
  for (const YamlNode &item : list.items()) {
    WT_TRY(std::vector<std::string> words, readWords(item));
    pairs.push_back(llvm::join(words, ","));
    // YAML cuts [3,4] in two, and each half would pass for a minimum.
    if (!item.quoted && !StringRef(pairs.back()).contains(','))
      return item.mustBe(R"(pairs in quotes, such as ["1,4", "3,4"])");
  }
  return pairs;
}

static Expected<KernelSpec> readKernel(const YamlNode &node,
                                       const SweepSpec &spec) {
  KernelSpec kernel;
  if (node.kind == YamlNode::Scalar) {
    WT_TRY(kernel.name, node.asText());
    return kernel;
  }
  WT_CHECK(node.checkKeys("kernel",
                          {"name", "max_threads", "candidates", "workloads"}));
  WT_CHECK(node.require("name").takeError());
  WT_CHECK(readOptional(node, "max_threads", kernel.maxThreads, readInt, 1,
                        maxBlockSize));
  WT_CHECK(readOptional(node, "candidates", kernel.candidates, readCandidates));
  kernel.sweepsWaves = !node.find("candidates") || !kernel.candidates.empty();
  if (const YamlNode *workloads = node.find("workloads")) {
    if (!std::holds_alternative<SourceSpec>(spec.mode))
      return workloads->error("a kernel's own 'workloads' need a 'source'; an "
                              "application's stand at the top");
    WT_TRY(kernel.workloads, readNamed(*workloads, readLaunch, spec, &kernel));
  }
  return kernel;
}

static Expected<SpecCommand> readCommand(const YamlNode &node) {
  WT_TRY(std::vector<std::string> words, readWords(node));
  if (words.empty() || StringRef(words.front()).trim().empty())
    return node.mustBe("a command");
  return node.kind == YamlNode::List ? SpecCommand(words)
                                     : SpecCommand(node.text);
}

/// LLVM compiles a pattern by recursion, and makes N copies for `{N}`.
static Error checkFigureSize(const YamlNode &node) {
  constexpr size_t maxBytes = 1024, maxCopies = 64;
  StringRef pattern = node.text;
  if (pattern.size() > maxBytes)
    return node.error("'figure' may have at most {0} bytes", maxBytes);
  size_t copies = 1;
  for (size_t i = 1; i < pattern.size(); ++i) {
    if (pattern[i - 1] != ')' || pattern[i] != '{')
      continue;
    auto [least, most] = pattern.slice(i + 1, pattern.find('}', i)).split(',');
    unsigned count = 0;
    if (llvm::to_integer(most.empty() ? least : most, count, 10))
      copies *= std::max(count, 1U);
    if (copies > maxCopies)
      return node.error("the counts after the groups of 'figure' may multiply "
                        "to at most {0}; use + or *",
                        maxCopies);
  }
  return Error::success();
}

static Expected<std::string> readFigure(const YamlNode &node) {
  WT_TRY(std::string pattern, node.asText());
  WT_CHECK(checkFigureSize(node));
  // POSIX would take Perl's classes for letters.
  for (size_t i = 0; i + 1 < pattern.size(); ++i)
    if (pattern[i] == '\\' && llvm::isAlpha(pattern[++i]))
      return node.error("'figure' is a POSIX regular expression, which has no "
                        "\\{0}; use a class such as [0-9] or [[:space:]]",
                        pattern[i]);
  llvm::Regex regex(pattern);
  if (std::string why; !regex.isValid(why))
    return node.error("'figure' is not a regular expression: {0}", why);
  if (regex.getNumMatches() == 0)
    return node.error(
        "'figure' needs parentheses around the number, as in 'FPS: ([0-9.]+)'");
  return pattern;
}

static Expected<ApplicationWorkload> readRun(const YamlNode &node,
                                             const YamlNode &root) {
  WT_CHECK(
      node.checkKeys("workload", {"name", "run", "figure", "better", "check"}));
  auto owner = [&](StringRef key) -> const YamlNode & {
    return node.find(key) ? node : root;
  };
  ApplicationWorkload workload;
  WT_TRY(const YamlNode &run, node.require("run"));
  WT_TRY(workload.run, readCommand(run));
  WT_CHECK(readOptional(owner("check"), "check", workload.check, readCommand));
  WT_CHECK(
      readOptional(owner("figure"), "figure", workload.figure, readFigure));
  if (const YamlNode *better = owner("better").find("better")) {
    WT_TRY(workload.higherIsBetter, better->asOneOf({"lower", "higher"}));
    if (workload.higherIsBetter && workload.figure.empty())
      return node.error("'better: higher' needs a 'figure'; without one, the "
                        "wall time is measured");
  } else if (!workload.figure.empty()) {
    return owner("figure").find("figure")->error(
        "'figure' needs 'better: higher' or 'better: lower'");
  }
  return workload;
}

static Expected<ApplicationSpec> readApplication(const YamlNode &root,
                                                 StringRef directory) {
  const YamlNode *workloads = root.find("workloads");
  if (!workloads)
    return root.error("a spec needs a 'source' to build kernels from, or the "
                      "'workloads' of an application");
  for (StringRef key : sourceKeys)
    if (const YamlNode *node = root.find(key))
      return node->error("'{0}' needs a 'source'; an application has 'build'",
                         key);
  ApplicationSpec spec;
  WT_CHECK(readOptional(root, "build", spec.build, readCommand));
  WT_CHECK(readOptional(root, "header", spec.header, readPath, directory));
  WT_CHECK(readOptional(root, "json", spec.json, readPath, directory));
  WT_CHECK(
      readOptional(root, "code_object", spec.codeObject, readPath, directory));
  WT_TRY(spec.workloads, readNamed(*workloads, readRun, root));
  return spec;
}

std::vector<std::string> wavetune::splitWords(StringRef line) {
  llvm::BumpPtrAllocator allocator;
  llvm::StringSaver saver(allocator);
  SmallVector<const char *> words;
  llvm::cl::TokenizeGNUCommandLine(line, saver, words);
  return {words.begin(), words.end()};
}

static Expected<std::vector<std::string>> readFlags(const YamlNode &node) {
  return node.kind == YamlNode::Scalar ? splitWords(node.text)
                                       : readWords(node);
}

std::string wavetune::usualCompiler(const SourceSpec &source) {
  return source.isTriton()
             ? llvm::sys::Process::GetEnv("WAVETUNE_PYTHON").value_or("python3")
             : "hipcc";
}

ParameterUse SweepSpec::parameterUse() const {
  const auto *source = std::get_if<SourceSpec>(&mode);
  return !source              ? ParameterUse::Environment
         : source->isTriton() ? ParameterUse::Keywords
                              : ParameterUse::Macros;
}

static Expected<SourceSpec> readSource(const YamlNode &root,
                                       StringRef directory) {
  for (StringRef key : applicationKeys)
    if (const YamlNode *node = root.find(key))
      return node->error("'{0}' is for an application; {1}", key,
                         key == "workloads"
                             ? "with a 'source', put them under their kernel"
                             : "remove it or 'source'");
  SourceSpec spec;
  WT_CHECK(readOptional(root, "source", spec.file, readPath, directory));
  if (!llvm::sys::fs::is_regular_file(spec.file))
    return root.find("source")->error(
        "there is no file '{0}'; paths are relative to the spec", spec.file);
  spec.compiler = usualCompiler(spec);
  if (const YamlNode *flags = root.find("flags"); flags && spec.isTriton())
    return flags->error(
        "Triton takes no 'flags'; give its options as 'parameters'");
  WT_CHECK(readOptional(root, "compiler", spec.compiler, &YamlNode::asText));
  if (llvm::sys::path::has_parent_path(spec.compiler))
    WT_CHECK(
        readOptional(root, "compiler", spec.compiler, readPath, directory));
  WT_CHECK(readOptional(root, "flags", spec.flags, readFlags));
  return spec;
}

static Expected<double> readTolerance(const YamlNode &node) {
  StringRef text = node.text;
  double scale = text.consume_back("%") ? 100 : 1;
  double value = parseNumber(text.rtrim()).value_or(-1);
  if (value < 0 || value >= scale)
    return node.mustBe("a share below 100%, such as 2% or 0.02");
  return value / scale;
}

static Expected<double> readTimeout(const YamlNode &node) {
  constexpr int mostSeconds = 1000000;
  WT_TRY(double seconds, node.asNumber());
  if (seconds <= 0 || seconds > mostSeconds)
    return node.mustBe("above 0 and at most " + llvm::Twine(mostSeconds) +
                       " seconds");
  return seconds;
}

Expected<SweepSpec> wavetune::readSweepSpec(StringRef path) {
  WT_TRY(YamlNode root, readYaml(path));
  WT_CHECK(root.checkKeys(
      "spec", llvm::to_vector_of<StringRef>(llvm::concat<const StringRef>(
                  commonKeys, sourceKeys, applicationKeys))));
  llvm::SmallString<128> absolute(path);
  WT_CHECK(llvm::errorCodeToError(llvm::sys::fs::make_absolute(absolute)));
  llvm::sys::path::remove_dots(absolute);
  SweepSpec spec;
  spec.path = absolute.str();
  spec.directory = llvm::sys::path::parent_path(absolute);
  WT_CHECK(readOptional(root, "target", spec.target, &YamlNode::asText));
  WT_CHECK(readOptional(root, "tolerance", spec.tolerance, readTolerance));
  WT_CHECK(readOptional(root, "max_rounds", spec.maxRounds, readInt,
                        GuardOptions::fewestRounds, 100000));
  WT_CHECK(readOptional(root, "timeout", spec.timeoutSeconds, readTimeout));
  bool launches = root.find("source") != nullptr;
  if (launches) {
    WT_TRY(spec.mode, readSource(root, spec.directory));
  } else {
    WT_TRY(spec.mode, readApplication(root, spec.directory));
  }
  WT_TRY(spec.space, readSpace(root, spec.parameterUse()));
  spec.name = llvm::sys::path::stem(absolute);
  WT_CHECK(readOptional(root, "name", spec.name, &YamlNode::asText));
  if (!launches && !spec.space.parameters.empty() && !root.find("kernels"))
    return spec;
  WT_TRY(const YamlNode &kernels, root.require("kernels"));
  WT_TRY(spec.kernels, readNamed(kernels, readKernel, spec));
  WT_CHECK(fitSpaceToLaunches(spec));
  return spec;
}
