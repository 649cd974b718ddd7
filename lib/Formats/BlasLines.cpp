// Cutting a benchmark's lines into names and values.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "BlasLines.h"

#include "BlasFields.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/Support/YAMLParser.h"

using namespace wavetune;

StringRef wavetune::withoutPadding(StringRef line) {
  return line.trim(" \t,;\"");
}

static StringRef withoutCounter(StringRef cell) {
  StringRef rest = cell;
  unsigned counter = 0;
  if (!rest.consume_front("[") || rest.consumeInteger(10, counter) ||
      !rest.consume_front("]"))
    return cell;
  return rest.ltrim(": ");
}

std::vector<std::string> wavetune::splitBenchLine(StringRef line,
                                                  char separator) {
  std::vector<std::string> cells =
      splitCsvLine(withoutCounter(line.ltrim(' ')), separator);
  for (std::string &cell : cells)
    if (StringRef(cell).starts_with("["))
      cell = withoutCounter(cell).str();
  return cells;
}

std::optional<CsvRow> wavetune::parseBenchHeader(StringRef line) {
  if (!line.contains_insensitive("gflops") &&
      !line.contains_insensitive("trans"))
    return std::nullopt;
  for (char separator : csvSeparators) {
    std::vector<std::string> names = splitBenchLine(line, separator);
    while (!names.empty() && names.back().empty())
      names.pop_back();
    // Old releases of rocblas-bench call the CPU's time `us` as well.
    for (size_t i = 1; i < names.size(); ++i)
      if (names[i - 1] == "CPU-Gflops" && names[i] == "us" &&
          llvm::is_contained(ArrayRef(names).take_front(i), "us"))
        names[i] = "CPU-us";
    CsvRow header(std::move(names), separator);
    if (header.header().size() > 1 &&
        (header.has(gflopsColumn) || (header.has("transA") && header.has("k"))))
      return header;
  }
  return std::nullopt;
}

static bool isFlag(StringRef word) {
  return word.starts_with("-") && word.ltrim('-').find_if(llvm::isAlpha) == 0 &&
         word != "-nan";
}

std::optional<BenchCommand> wavetune::parseBenchCommand(StringRef line) {
  for (StringRef program : {"hipblaslt-bench", "rocblas-bench"}) {
    StringRef rest = line.split(program).second;
    rest.consume_front(".exe");
    SmallVector<StringRef, 64> words;
    llvm::SplitString(withoutPadding(rest.split(" #").first), words);
    if (words.empty() || !isFlag(words.front()))
      continue;
    BenchCommand command{program.split('-').first, {}, {}};
    for (size_t i = 0; i < words.size() && words[i] != "|"; ++i) {
      if (!isFlag(words[i]))
        continue;
      auto [flag, value] = words[i].ltrim('-').split('=');
      if (value.empty())
        value = i + 1 < words.size() && !isFlag(words[i + 1]) ? words[++i] : "";
      bool isSwitch = flag.contains("_vector") || flag.starts_with("scale") ||
                      flag.starts_with("swizzle") || flag == "grouped_gemm" ||
                      flag.starts_with("amax") || flag == "gradient" ||
                      flag == "use_e";
      command.flags.push_back(flag.str());
      command.values.push_back(value.empty() && isSwitch ? "1" : value);
    }
    return command;
  }
  return std::nullopt;
}

bool wavetune::isProfiledCall(StringRef line) {
  return line.contains('{') && line.contains_insensitive("function:") &&
         (line.contains_insensitive("matmul") ||
          line.contains_insensitive("rocblas_"));
}

/// rocBLAS has the type in the function's name, as in `rocblas_sgemm_batched`.
static void addFunction(BenchCommand &command, StringRef name) {
  command.library = "rocblas";
  name.consume_front("rocblas_");
  if (name.substr(1).starts_with("gemm")) {
    command.flags.emplace_back("precision");
    command.values.push_back(name.take_front());
    name = name.drop_front();
  }
  command.flags.emplace_back("function");
  command.values.push_back(name);
}

Expected<BenchCommand> wavetune::parseProfiledCall(StringRef line,
                                                   llvm::StringSaver &texts) {
  namespace yaml = llvm::yaml;
  auto damaged = [] {
    return makeError(
        "expected one call as '- {{KEY: VALUE, ...}'; is the line cut short?");
  };
  StringRef text = withoutPadding(line.substr(line.find('{')));
  if (!text.ends_with("}") || text.count('{') > 1 || text.contains('['))
    return damaged();
  llvm::SourceMgr sources;
  sources.setDiagHandler([](const llvm::SMDiagnostic &, void *) {});
  yaml::Stream stream(texts.save(text), sources);
  auto *mapping =
      llvm::dyn_cast_or_null<yaml::MappingNode>(stream.begin()->getRoot());
  if (!mapping)
    return damaged();
  BenchCommand command{"hipblaslt", {}, {}};
  auto textOf = [&](yaml::Node *node) {
    SmallVector<char> storage;
    auto *scalar = llvm::dyn_cast_or_null<yaml::ScalarNode>(node);
    return scalar ? texts.save(scalar->getValue(storage)) : StringRef();
  };
  for (yaml::KeyValueNode &pair : *mapping) {
    StringRef key = textOf(pair.getKey()), value = textOf(pair.getValue());
    if (key.empty() || value.empty())
      return damaged();
    if (key.equals_insensitive("rocblas_function")) {
      addFunction(command, value);
    } else {
      command.flags.push_back(key.str());
      command.values.push_back(value);
    }
  }
  if (stream.failed())
    return damaged();
  return command;
}
