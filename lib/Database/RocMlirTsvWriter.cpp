// Writing rocMLIR's tuning file.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "RocMlirColumns.h"
#include "wavetune/Database/RocMlirTsv.h"

#include "llvm/Support/Format.h"

#include <array>
#include <ctime>

using namespace wavetune;
using namespace wavetune::tsv;

template <typename Cells>
static void writeCells(llvm::raw_ostream &os, const Cells &cells,
                       TuningColumns columns) {
  os << cells[Arch];
  for (int column = NumCus; column < NumColumns; ++column) {
    if (columns == TuningColumns::Five &&
        (column == NumChiplets || column > TFlops))
      continue;
    std::string cell(cells[column]);
    std::ranges::replace_if(
        cell, [](char c) { return c == '\t' || c == '\n' || c == '\r'; }, ' ');
    os << '\t' << cell;
  }
  os << '\n';
}

void wavetune::writeTuningHeader(llvm::raw_ostream &os, TuningColumns columns) {
  writeCells(os << "# ", columnNames, columns);
}

static std::string formatTimestamp(int64_t created) {
  std::time_t seconds = created / 1000000;
  std::tm time{};
  std::array<char, 32> text{};
  if (created <= 0 || !gmtime_r(&seconds, &time))
    return "";
  return {text.data(),
          std::strftime(text.data(), text.size(), "%FT%TZ", &time)};
}

static std::string formatNumber(std::optional<double> number) {
  std::string text;
  if (number)
    llvm::raw_string_ostream(text) << llvm::format("%.12g", *number);
  return text;
}

void wavetune::writeTuningRow(llvm::raw_ostream &os, const TuningRow &row,
                              TuningColumns columns) {
  const Target &target = row.target;
  std::array<std::string, NumColumns> cells;
  cells[Arch] = target.str();
  int cus = target.numCu().value_or(0);
  if (isTritons(row) && cusMeant(row, cus / 2) == cus)
    cus /= 2;
  // Readers tell the generations apart by the digits in these two.
  cells[NumCus] = std::to_string(target.isHost() ? target.threads() : cus);
  cells[NumChiplets] = std::to_string(target.numXcd().value_or(0));
  cells[TestVector] = row.testVector.empty() && row.problem
                          ? row.problem->key()
                          : row.testVector.str();
  if (row.isOwn && !row.params.starts_with(ownParamsPrefix))
    cells[PerfConfig] = ownParamsPrefix;
  cells[PerfConfig] += row.params;
  if (row.params.empty())
    cells[PerfConfig] = "None";
  cells[TFlops] = formatNumber(row.tflops);
  cells[TuningSpace] = row.tuningSpace;
  cells[CommitId] = row.commitId;
  cells[Timestamp] = formatTimestamp(row.created);
  cells[Duration] = formatNumber(row.durationSeconds);
  writeCells(os, cells, columns);
}
