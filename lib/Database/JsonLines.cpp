// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "wavetune/Database/JsonLines.h"

#include "Rows.h"
#include "wavetune/Support/Lines.h"

#include "llvm/Support/JSON.h"

#include <charconv>

using namespace wavetune;
namespace json = llvm::json;

/// Writes the fewest digits that read back as the same number.
static void writeNumber(json::OStream &out, StringRef name,
                        std::optional<double> number) {
  if (!number)
    return;
  std::array<char, 32> digits{};
  char *end =
      std::to_chars(digits.data(), digits.data() + digits.size(), *number).ptr;
  out.attributeBegin(name);
  out.rawValue(StringRef(digits.data(), end - digits.data()));
  out.attributeEnd();
}

/// One object: the fields of `target`, then those that `writeRest` writes.
static std::string
makeLine(const Target &target,
         llvm::function_ref<void(json::OStream &)> writeRest) {
  std::string line;
  llvm::raw_string_ostream os(line);
  os.SetBufferSize(512);
  json::OStream out(os);
  out.object([&] {
    out.attribute("target", target.str());
    if (std::optional<int> count = target.numCu())
      out.attribute("num_cu", *count);
    if (std::optional<int> count = target.numXcd())
      out.attribute("num_xcd", *count);
    writeRest(out);
  });
  os.flush();
  return line;
}

std::string wavetune::toJsonLine(const Trial &trial) {
  return makeLine(trial.target, [&](json::OStream &out) {
    out.attribute("family", toString(trial.family));
    out.attribute("problem", trial.problem.key());
    out.attribute("params", StringRef(trial.params));
    if (!trial.failure.empty())
      out.attribute("failure", StringRef(trial.failure));
    writeNumber(out, "us", trial.microseconds);
    writeNumber(out, "spread", trial.spread);
    out.attribute("winner", trial.winner);
    out.attribute("origin", toString(trial.origin));
    out.attribute("caches", toString(trial.caches));
    out.attribute("created", trial.created);
    out.attribute("generator", trial.generator);
    out.attribute("compiler", StringRef(trial.compiler));
    out.attribute("runtime", StringRef(trial.runtime));
  });
}

std::string wavetune::toJsonLine(const KernelEntry &entry) {
  return makeLine(entry.target, [&](json::OStream &out) {
    out.attribute("kernel", StringRef(entry.kernel));
    out.attribute("waves_per_eu", wavesPerEuText(entry));
    if (entry.maxThreads)
      out.attribute("max_threads", *entry.maxThreads);
    if (!entry.fingerprint.empty())
      out.attribute("fingerprint", StringRef(entry.fingerprint));
    writeNumber(out, "speedup", entry.speedup);
    out.attribute("origin", toString(entry.origin));
    out.attribute("created", entry.created);
    out.attribute("compiler", StringRef(entry.compiler));
    out.attribute("runtime", StringRef(entry.runtime));
    if (!entry.sweep.empty())
      out.attribute("sweep", toString(entry.sweep));
    if (!entry.parameters.empty())
      out.attribute("parameters_are", toString(entry.parameterUse));
    for (const auto &[name, value] : entry.parameters)
      out.attribute(parameterPrefix.str() + name, StringRef(value));
    if (const std::optional<SweepTrial> &trial = entry.trial) {
      out.attribute("trial", StringRef(trial->context));
      if (!trial->failure.empty())
        out.attribute("failure", StringRef(trial->failure));
      writeNumber(out, "cost", trial->cost);
      writeNumber(out, "worst", trial->worst);
    }
  });
}

std::string wavetune::toJsonLine(const OtherEntry &entry) {
  return makeLine(entry.target, [&](json::OStream &out) {
    out.attribute("test_vector", StringRef(entry.testVector));
    out.attribute("params", StringRef(entry.params));
    writeNumber(out, "tflops", entry.tflops);
    out.attribute("created", entry.created);
    out.attribute("compiler", StringRef(entry.compiler));
  });
}

/// Counts the fields of an object, and refuses any nesting: a trial has none,
/// and the JSON parser recurses without a limit.
static Expected<size_t> countFlatFields(StringRef line) {
  size_t fields = 0;
  bool inString = false;
  for (size_t i = 1; i < line.size(); ++i) {
    if (line[i] == '"')
      inString = !inString;
    else if (inString)
      i += line[i] == '\\';
    else if (line[i] == ':')
      ++fields;
    else if (line[i] == '[' || line[i] == '{')
      return makeError("a line holds one object, with no array or object "
                       "inside or after it");
  }
  return fields;
}

static Expected<json::Object> parseObject(StringRef line) {
  WT_CHECK(checkIsText(line));
  if (!line.starts_with("{"))
    return makeError("expected a JSON object, as 'wavetune db export' writes, "
                     "not {0}",
                     quote(line));
  WT_TRY(size_t fields, countFlatFields(line));
  Expected<json::Value> value = json::parse(line);
  if (!value)
    return withContext("not valid JSON", value.takeError());
  if (value->getAsObject()->size() != fields)
    return makeError("a field is given twice");
  return std::move(*value->getAsObject());
}

namespace {
/// Takes typed fields from an object. Null is the same as absent.
class FieldReader {
public:
  explicit FieldReader(const json::Object &object) : object(object) {}

  template <typename T>
  void read(StringRef name, StringRef expected, T &field) {
    known.push_back(name);
    const json::Value *value = object.get(name);
    if (!value || value->getAsNull())
      return;
    json::Path::Root root;
    if (!fromJSON(*value, field, root) && mistake.empty())
      mistake = llvm::formatv("'{0}' must be {1}", name, expected);
  }

  /// Fails on a field that was never asked for, or that had the wrong type.
  Error finish() const {
    std::optional<StringRef> unknown;
    for (const auto &field : object)
      if (StringRef name = field.first; !llvm::is_contained(known, name))
        unknown = std::min(name, unknown.value_or(name));
    if (unknown)
      return unknownName("field", *unknown, known);
    return mistake.empty() ? Error::success() : makeError("{0}", mistake);
  }

private:
  const json::Object &object;
  SmallVector<StringRef, 16> known;
  std::string mistake;
};

} // namespace

static constexpr llvm::StringLiteral text = "a string",
                                     whole = "a whole number";

/// Checks the fields that `reader` has taken, with those of the target, which
/// all records have.
static Expected<Target> finishWithTarget(FieldReader &reader,
                                         const json::Object &object,
                                         ArrayRef<StringRef> required) {
  std::string name;
  std::optional<int64_t> numCu, numXcd;
  reader.read("target", text, name);
  reader.read("num_cu", whole, numCu);
  reader.read("num_xcd", whole, numXcd);
  WT_CHECK(reader.finish());
  for (StringRef field : required)
    if (!object.getString(field))
      return makeError("the field '{0}' is missing", field);
  WT_TRY(Target target, Target::parse(name));
  return target.withCounts(numCu, numXcd);
}

/// Stands in a record until its own is read.
static const Target &anyTarget() {
  static const Target target = cantFail(Target::parse(allProcessors()[0].name));
  return target;
}

static Expected<Trial> readTrial(const json::Object &object) {
  Trial trial{anyTarget()};
  std::string problem, family = "wavetune", origin = "imported",
                       caches = "unknown";
  int64_t generator = 0;
  FieldReader reader(object);
  reader.read("family", text, family);
  reader.read("problem", text, problem);
  reader.read("params", text, trial.params);
  reader.read("failure", text, trial.failure);
  reader.read("us", "a number", trial.microseconds);
  reader.read("spread", "a number", trial.spread);
  reader.read("winner", "true or false", trial.winner);
  reader.read("origin", text, origin);
  reader.read("caches", text, caches);
  reader.read("created", whole, trial.created);
  reader.read("generator", whole, generator);
  reader.read("compiler", text, trial.compiler);
  reader.read("runtime", text, trial.runtime);
  WT_TRY(trial.target,
         finishWithTarget(reader, object, {"target", "problem", "params"}));
  if (!llvm::isUInt<31>(generator))
    return makeError("'generator' must be from 0 to {0}", INT32_MAX);
  trial.generator = int(generator);
  WT_TRY(trial.problem, parseProblem(problem));
  WT_TRY(trial.family, parseFamily(family));
  WT_TRY(trial.origin, parseOrigin(origin));
  WT_TRY(trial.caches, parseCaches(caches));
  WT_CHECK(verifyTrial(trial));
  return trial;
}

static Expected<KernelEntry> readKernelEntry(const json::Object &object) {
  KernelEntry entry{anyTarget()};
  std::string value, origin = "imported", sweep;
  std::optional<int64_t> maxThreads;
  FieldReader reader(object);
  reader.read("kernel", text, entry.kernel);
  reader.read("waves_per_eu", R"(a string, such as "3,4" or "none")", value);
  reader.read("max_threads", whole, maxThreads);
  reader.read("fingerprint", text, entry.fingerprint);
  reader.read("speedup", "a number", entry.speedup);
  reader.read("origin", text, origin);
  reader.read("created", whole, entry.created);
  reader.read("compiler", text, entry.compiler);
  reader.read("runtime", text, entry.runtime);
  reader.read("sweep", text, sweep);
  std::string use = "macros";
  reader.read("parameters_are", text, use);
  for (const auto &field : object)
    if (StringRef name = field.first; name.consume_front(parameterPrefix))
      reader.read(field.first, text, entry.parameters[name.str()]);
  if (object.get("trial")) {
    SweepTrial &trial = entry.trial.emplace();
    reader.read("trial", text, trial.context);
    reader.read("failure", text, trial.failure);
    reader.read("cost", "a number", trial.cost);
    reader.read("worst", "a number", trial.worst);
  }
  WT_TRY(entry.target, finishWithTarget(reader, object,
                                        {"target", "kernel", "waves_per_eu"}));
  WT_TRY(entry.wavesPerEu, parseWavesPerEuText(value, entry.target));
  WT_TRY(entry.origin, parseOrigin(origin));
  WT_TRY(entry.parameterUse, parseParameterUse(use));
  WT_TRY(entry.sweep, parseSweepPoints(sweep));
  if (maxThreads)
    entry.maxThreads = int(std::clamp<int64_t>(*maxThreads, 0, INT32_MAX));
  WT_CHECK(verifyKernelEntry(entry));
  return entry;
}

static Expected<OtherEntry> readOtherEntry(const json::Object &object) {
  OtherEntry entry{anyTarget()};
  FieldReader reader(object);
  reader.read("test_vector", text, entry.testVector);
  reader.read("params", text, entry.params);
  reader.read("tflops", "a number", entry.tflops);
  reader.read("created", whole, entry.created);
  reader.read("compiler", text, entry.compiler);
  WT_TRY(entry.target, finishWithTarget(reader, object, {"target"}));
  WT_CHECK(verifyOtherEntry(entry));
  return entry;
}

Expected<Record> wavetune::parseRecord(StringRef line) {
  WT_TRY(json::Object object, parseObject(line.trim()));
  if (object.get("kernel") || object.get("waves_per_eu"))
    return readKernelEntry(object);
  if (object.get("test_vector"))
    return readOtherEntry(object);
  return readTrial(object);
}
