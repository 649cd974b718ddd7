// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "BenchCsv.h"

#include "llvm/Support/Format.h"

using namespace wavetune;

static void writeText(llvm::raw_ostream &os, StringRef text) {
  bool quoted = text.find_first_of(",\"\r\n") != StringRef::npos;
  os << (quoted ? "\"" : "");
  // A spreadsheet would take such a cell for a formula.
  if (text.find_first_of("=+-@\t\r") == 0)
    os << '\'';
  for (char c : text)
    os << (c == '"' ? "\"" : "") << c;
  os << (quoted ? "\"" : "");
}

static void writeCell(llvm::raw_ostream &os, const llvm::json::Value &value) {
  if (std::optional<StringRef> text = value.getAsString())
    writeText(os, *text);
  else if (std::optional<bool> flag = value.getAsBoolean())
    os << (*flag ? "True" : "False");
  else if (std::optional<int64_t> whole = value.getAsInteger())
    os << *whole;
  else if (std::optional<double> number = value.getAsNumber())
    os << llvm::format("%.6g", *number);
}

using Cells = std::vector<std::pair<StringRef, llvm::json::Value>>;

static Cells cellsOf(size_t index, const GemmProblem &problem, const Row &row,
                     const Target &target) {
  auto field = [&](StringRef name) {
    const llvm::json::Value *value = row.get(name);
    return value ? *value : nullptr;
  };
  return {{"", index},
          {"DataType", problem.inputTypes()},
          {"OutDataType", toString(problem.cType)},
          {"Chip", target.cpuName()},
          {"numCU", target.numCu()},
          {"TransA", problem.transA},
          {"TransB", problem.transB},
          {"G", problem.batch},
          {"M", problem.m},
          {"K", problem.k},
          {"N", problem.n},
          {"PerfConfig", field("params")},
          {"LDSBankConflict", nullptr},
          {"TFlops", field("tflops")},
          {"match", field("match")},
          {"spread", field("spread")},
          {"runtime", field("runtime")},
          {"reason", field("reason")},
          {"accumulate", problem.accumulate}};
}

std::string wavetune::makeBenchCsv(ArrayRef<GemmProblem> problems,
                                   ArrayRef<Row> rows, const Target &target) {
  std::string text;
  llvm::raw_string_ostream os(text);
  for (auto [index, problem, row] : llvm::enumerate(problems, rows)) {
    Cells cells = cellsOf(index, problem, row, target);
    if (index == 0)
      os << llvm::join(llvm::make_first_range(cells), ",") << '\n';
    llvm::interleave(
        cells, os, [&](const auto &cell) { writeCell(os, cell.second); }, ",");
    os << '\n';
  }
  return text;
}
