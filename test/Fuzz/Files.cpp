// The readers of text files.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Fuzz.h"
#include "wavetune/Database/Database.h"
#include "wavetune/Database/KernelEntry.h"
#include "wavetune/Database/RocMlirTsv.h"
#include "wavetune/Database/Standing.h"
#include "wavetune/Formats/ArchJson.h"
#include "wavetune/Formats/BlasLog.h"
#include "wavetune/Formats/ProblemFile.h"
#include "wavetune/Formats/Rocminfo.h"
#include "wavetune/Formats/SpaceCsv.h"
#include "wavetune/Ops/UserKernel/SweepSpec.h"
#include "wavetune/Report/Baseline.h"
#include "wavetune/Report/Metrics.h"
#include "wavetune/Runtime/HostMemory.h"
#include "wavetune/Support/Csv.h"
#include "wavetune/Support/Input.h"
#include "wavetune/Target/Kfd.h"

#include "../../lib/Ops/Gemm/Linalg/MlirExcerpts.h"

using namespace wavetune;
using namespace wavetune::fuzz;

static void ignore(StringRef) {}

static bool isPositive(std::optional<double> number) {
  return !number || (*number > 0 && std::isfinite(*number));
}

static Error rewriteCell(const CsvRow &row) {
  WT_TRY(StringRef text, row.text("a"));
  if (llvm::json::isUTF8(text) && text.find_first_of("=+-@") != 0 &&
      !text.contains('\n')) {
    std::string line;
    llvm::raw_string_ostream os(line);
    writeCsvCell(os, text);
    require(splitCsvLine(line, ',') == std::vector{text.str()},
            "a cell reads back");
  }
  WT_CHECK(row.count("count").takeError());
  return row.number("number").takeError();
}

static Register csv("csv", [](StringRef input) {
  return forEachCsvRow("input", {"a"}, rewriteCell, input);
});

/// With an odd length, bad rows are skipped.
static Register problemFile("problem-file", [](StringRef input) -> Error {
  WT_TRY(
      ProblemList list,
      readProblemFile("input", input,
                      {.skipBadRows = input.size() % 2 == 1, .warn = ignore}));
  for (const GemmProblem &problem : list.problems)
    require(readBack(parseGemmKey(problem.key())) == problem,
            "a key reads back");
  return Error::success();
});

static Error rewriteRow(const TuningRow &row) {
  require(isPositive(row.tflops) && isPositive(row.microseconds()),
          "a figure is positive and finite");
  std::string text;
  llvm::raw_string_ostream os(text);
  writeTuningHeader(os);
  writeTuningRow(os, row);
  int rows = 0;
  auto compare = [&](const TuningRow &again) {
    rows += again.target == row.target && again.problem == row.problem &&
            again.params == row.params && again.isOwn == row.isOwn;
    return Error::success();
  };
  TuningTsvReader reader;
  for (StringRef line : llvm::split(text, '\n'))
    if (Error error = reader.read(line, compare))
      llvm::report_fatal_error(std::move(error));
  require(rows == 1, "a row reads back");
  return Error::success();
}

static Register tuningTsv("tuning-tsv", [](StringRef input) {
  std::ignore = looksLikeTuningTsv(input);
  return forEachTuningRow(writeFile("input", input), rewriteRow);
});

static void checkRecord(const BlasRecord &record) {
  require(isPositive(record.tflops) && isPositive(record.us) &&
              record.tflops.has_value() == record.us.has_value(),
          "both figures are positive and finite, or both absent");
  std::ignore = metricName(record.call);
  if (auto problem = llvm::expectedToOptional(toProblem(record.call))) {
    std::ignore = differencesFromProblem(record.call);
    require(readBack(toProblem(toBlasCall(*problem))) == *problem,
            "a call reads back");
  }
}

static Register blasLog("blas-log", [](StringRef input) {
  return forEachBlasRecord("input", {.contents = input}, checkRecord);
});

static Register baseline("baseline", [](StringRef input) -> Error {
  WT_TRY(Baseline read, readBaseline(writeFile("input", input)));
  for (const Figure &figure : read.figures)
    require(isPositive(figure.microseconds), "a time is positive and finite");
  return Error::success();
});

static Register databaseText("database-text", [](StringRef input) -> Error {
  WT_TRY(Database database,
         Database::openForReading(writeFile("input", input)));
  for (const Trial &trial : readBack(database.allEntries()))
    std::ignore = whyStale(trial);
  for (const KernelEntry &entry : readBack(currentKernelEntries(database)))
    std::ignore = whyStale(entry);
  return Error::success();
});

static Register archJson("arch-json", [](StringRef input) -> Error {
  WT_TRY(Peaks peaks, readArchJson(writeFile("input", input)));
  Peaks again = readBack(readArchJson(writeFile("input", toArchJson(peaks))));
  require(again.name == peaks.name && again.source == peaks.source &&
              llvm::equal(llvm::make_first_range(again.tflops),
                          llvm::make_first_range(peaks.tflops)),
          "peaks read back");
  return Error::success();
});

static Register spaceCsv("space-csv", [](StringRef input) -> Error {
  WT_TRY(SpaceCsv space, readSpaceCsv(writeFile("input", input)));
  require(llvm::all_of(space.timesMs, isPositive), "times are positive");
  for (const SpaceColumn &column : space.parameters)
    require(column.cells.size() == space.timesMs.size(),
            "each point has each parameter");
  return Error::success();
});

static Register sweepSpec("sweep-spec", [](StringRef input) {
  static const std::string source = writeFile("scale.ll", "");
  return readSweepSpec(writeFile("input", input)).takeError();
});

static Register rocminfo("rocminfo", [](StringRef input) {
  return readRocminfo(writeFile("input", input)).takeError();
});

static Error readProfile(StringRef directory) {
  WT_TRY(
      std::vector<KernelMetrics> kernels,
      computeMetrics(scratchDirectory() + "/" + directory.str(), {}, ignore));
  for (const KernelMetrics &kernel : kernels)
    std::ignore = sweepHint(kernel);
  return Error::success();
}

static Register rocprofv3("rocprofv3", [](StringRef input) {
  writeFiles({"run/1_agent_info.csv", "run/1_counter_collection.csv"}, input);
  return readProfile("run");
});

static Register workload("rocprof-compute", [](StringRef input) {
  writeFiles({"w/sysinfo.csv", "w/pmc_perf.csv", "w/SQ_LEVEL_WAVES.csv"},
             input);
  return readProfile("w");
});

static Register passes("rocprof-passes", [](StringRef input) {
  writeFiles({"p/sysinfo.csv", "p/results_pmc_perf_0.csv",
              "p/results_pmc_perf_1.csv.gz"},
             input);
  return readProfile("p");
});

static Register rocpd("rocpd", [](StringRef input) {
  writeFile("1_results.db", input);
  return readProfile("1_results.db");
});

static Register kfd("kfd", [](StringRef input) -> Error {
  std::string node = kfdNodesPath(".") + "/1/";
  writeFiles({node + "properties", node + "mem_banks/0/properties"}, input);
  WT_TRY(std::vector<KfdNode> nodes, readKfdNodes(scratchDirectory()));
  std::ignore = Identity(nodes.front().describe(scratchDirectory())).toRow();
  return nodes.front().checkWhole();
});

static Register hostMemory("host-memory", [](StringRef input) -> Error {
  writeFiles({"proc/meminfo", "proc/self/cgroup", "sys/fs/cgroup/a/memory.max",
              "sys/fs/cgroup/a/memory.current", "sys/fs/cgroup/a/memory.stat"},
             input);
  WT_TRY(int64_t bytes, availableHostBytes(scratchDirectory()));
  require(bytes >= 0, "free memory is not negative");
  return Error::success();
});

/// What we do to MLIR text before MLIR's own parser gets it.
static Register mlirText("mlir-text", [](StringRef input) -> Error {
  WT_CHECK(checkNesting("input", input, "//"));
  MlirExcerpts excerpts(input);
  for (const MlirExcerpts::Statement &statement : excerpts.statements)
    if (statement.name.starts_with("linalg."))
      WT_CHECK(
          excerpts.standAlone(MlirExcerpts::extentOf(statement)).takeError());
  return Error::success();
});
