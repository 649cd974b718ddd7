// `wavetune sweep`.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Commands.h"
#include "Inputs.h"
#include "Output.h"
#include "wavetune/Driver/CompileWorker.h"
#include "wavetune/Driver/SweepRun.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace wavetune;

namespace fs = llvm::sys::fs;
namespace json = llvm::json;

/// Adds the table's lines for `row`: one for each workload.
static void addLines(Row row, std::vector<Row> &lines) {
  if (!row.getString("waves_per_eu")) {
    std::optional<StringRef> own = row.getString("in_source");
    row["waves_per_eu"] = own ? "untuned (" + own->str() + ")" : "untuned";
  }
  row["pairs"] = row.getArray("pairs")->size();
  if (row.get("parameters") && row.getInteger("pairs") == 0)
    row.erase("pairs");
  if (row.getBoolean("chosen").value_or(false))
    row["verdict"] = row.get("dropped") ? "chosen: leave it alone" : "chosen";
  else if (std::optional<StringRef> reason = row.getString("reason"))
    row["verdict"] = llvm::join(llvm::split(*reason, '\n'), " ");
  const json::Array *workloads = row.getArray("workloads");
  if (!workloads || workloads->empty()) {
    lines.push_back(std::move(row));
    return;
  }
  for (const json::Value &workload : *workloads) {
    Row &line = lines.emplace_back(row);
    for (const auto &[key, value] : *workload.getAsObject())
      line[key] = value;
  }
}

/// There may be millions, so each is put together from pieces of text.
static void printUnbuilt(const UnbuiltPoints &points, bool asJson) {
  const ParameterSpace &space = *points.space;
  std::vector<std::vector<std::string>> pieces;
  for (const Parameter &parameter : space.parameters) {
    StringRef gap = pieces.empty() ? "" : asJson ? ", " : " ";
    pieces.emplace_back();
    for (const std::string &value : parameter.values)
      pieces.back().push_back(
          asJson ? llvm::formatv("{0}\"{1}\": {2}", gap, parameter.name,
                                 typedValue(value))
                       .str()
                 : gap.str() + parameter.name + "=" + value);
  }
  std::string start =
      llvm::formatv(",\n  {{\"kernel\": {0}, \"target\": {1}, "
                    "\"waves_per_eu\": null, \"parameters\": {{",
                    textField(points.kernel), textField(points.target));
  for (size_t point = points.first; point < space.size; ++point) {
    llvm::outs() << (asJson ? StringRef(start) : "");
    for (auto [own, level] : llvm::zip_equal(pieces, space[point]))
      llvm::outs() << own[level];
    llvm::outs() << (asJson ? "}}" : "\n");
  }
}

/// A search's table has its best points and its first failures.
static void printTable(const Arguments &args, ArrayRef<Row> rows) {
  constexpr int mostShown = 12, mostFailures = 4;
  std::vector<Row> lines;
  std::map<std::pair<StringRef, bool>, int> counts;
  size_t hidden = 0;
  for (const Row &row : rows) {
    bool failed = !row.getNumber("speedup");
    bool isSearched = row.get("parameters") && row.get("chosen") &&
                      row.getArray("pairs")->empty();
    if (isSearched && ++counts[{row.getString("kernel").value_or(""), failed}] >
                          (failed ? mostFailures : mostShown))
      ++hidden;
    else
      addLines(row, lines);
  }
  printRows(args,
            {"kernel", "parameters", "waves_per_eu", "pairs", "vgprs", "spills",
             "occupancy", "limited_by", "workload", "cost", "unit", "speedup",
             "noise", "verdict", "runtime"},
            lines);
  if (hidden)
    llvm::errs() << hidden
                 << " more were slower or failed; --json lists them\n";
}

static Error printSweep(const Arguments &args, ArrayRef<Row> rows,
                        ArrayRef<UnbuiltPoints> unbuilt) {
  if (!args.has(OPT_json)) {
    printTable(args, rows);
    for (const UnbuiltPoints &points : unbuilt.take_front())
      printUnbuilt(points, /*asJson=*/false);
    return Error::success();
  }
  RowStream stream(args, {});
  for (const Row &row : rows)
    stream.add(row);
  for (const UnbuiltPoints &points : unbuilt)
    printUnbuilt(points, /*asJson=*/true);
  stream.finish();
  return Error::success();
}

static Error initSpec(const Arguments &args) {
  llvm::SmallString<128> file = args.value(OPT_init),
                         output = args.value(OPT_output, "-");
  if (!args.operands().empty())
    return usageError("--init prints a new spec; to save it, give -o {0}",
                      args.operands().front());
  if (!fs::is_regular_file(file))
    return makeError("there is no file '{0}'", file);
  if (output != "-" && fs::exists(output))
    return usageError("'{0}' exists; name another file, or remove it first",
                      output);
  llvm::SmallString<128> directory = llvm::sys::path::parent_path(output);
  for (llvm::SmallString<128> *path : {&file, &directory}) {
    WT_CHECK(llvm::errorCodeToError(fs::make_absolute(*path)));
    llvm::sys::path::remove_dots(*path);
  }
  WT_TRY(std::optional<Target> given, readTargetIfGiven(args));
  Target target = given.value_or(cantFail(Target::parse("gfx942")));
  if (!target.processor())
    return usageError("--init reads kernels for an AMD GPU, not for {0}",
                      target.str());
  SourceSpec source = {file.str().str(), args.value(OPT_compiler).str(), {}};
  for (const std::string &line : args.values(OPT_flags))
    llvm::append_range(source.flags, splitWords(line));
  if (llvm::none_of(source.flags,
                    [](StringRef flag) { return flag.starts_with("-O"); }))
    source.flags.insert(source.flags.begin(), "-O3");
  CompilePool pool = makeCompilePool();
  WT_TRY(std::string text, draftSpec(source, directory, target, pool));
  return writeFile(output, text);
}

Error wavetune::runSweep(const Arguments &args) {
  if (args.has(OPT_init))
    return initSpec(args);
  if (args.has(OPT_compiler) || args.has(OPT_flags) || args.has(OPT_output))
    return usageError("--compiler, --flags and -o are for --init");
  if (args.operands().empty())
    return usageError(
        "'wavetune sweep' needs SPEC.yaml; --init SOURCE writes one");
  SweepRequest request = {args.operands().front(),
                          args.value(OPT_device, "auto").str(), std::nullopt,
                          readDatabasePath(args), args.has(OPT_dry_run)};
  WT_CHECK(asUsageError(DeviceName::parse(request.device).takeError()));
  WT_TRY(request.budget, args.positive(OPT_budget));
  request.retune = args.has(OPT_retune);
  WT_TRY(request.seed, readSeed(args));
  WT_TRY(request.limit, readTimeLimit(args));
  WT_TRY(request.target, readTargetIfGiven(args));
  return sweepAndStore(request, std::bind_front(printSweep, std::cref(args)));
}
