// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Output.h"

#include "Table.h"
#include "wavetune/Report/ShortNames.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/Support/Format.h"
#include "llvm/Support/Process.h"

using namespace wavetune;
namespace json = llvm::json;
using llvm::sys::Process;

static std::string cellText(const json::Value *value) {
  if (!value || value->kind() == json::Value::Null)
    return "-";
  if (std::optional<StringRef> text = value->getAsString())
    return text->str();
  if (const json::Object *fields = value->getAsObject()) {
    std::vector<std::string> parts;
    for (const auto &[name, field] : *fields)
      parts.push_back(name.str() + "=" + cellText(&field));
    llvm::sort(parts);
    return llvm::join(parts, " ");
  }
  std::string text;
  llvm::raw_string_ostream os(text);
  if (value->kind() == json::Value::Number && !value->getAsInteger()) {
    double number = value->getAsNumber().value_or(0);
    os << llvm::format(number < 1000 ? "%.4g" : "%.0f", number);
  } else {
    os << *value;
  }
  return text;
}

bool wavetune::showsEverything(const Arguments &args) {
  return args.has(OPT_wide) || args.has(OPT_json) ||
         Process::GetEnv("WAVETUNE_WIDE") == "1";
}

static std::string cellText(const Row &row, StringRef column, bool isWide) {
  std::string text = cellText(row.get(column));
  if (column == "kernel")
    return llvm::demangle(text);
  if (isWide)
    return text;
  std::ranges::replace_if(text, llvm::isSpace, ' ');
  return column == "problem"  ? shortProblem(text)
         : column == "params" ? shortParams(text)
                              : text;
}

void RowStream::printTable() {
  std::vector<Column> shown;
  for (StringRef name : columns) {
    auto has = [&](const Row &row) {
      return name == "stale" ? row.getBoolean(name) == true
                             : row.get(name) != nullptr;
    };
    if (llvm::none_of(table, has) ||
        (!isWide && llvm::all_of(table, [&](const Row &row) {
          return row.getString(name) == "";
        })))
      continue;
    Column &column = shown.emplace_back(name.str());
    for (const Row &row : table)
      column.cells.push_back(cellText(row, name, isWide));
    // These say what a row is about.
    column.isText =
        !llvm::is_contained({"problem", "kernel", "verdict", "match"}, name) &&
        (name.starts_with("num_") || table.front().getString(name) ||
         table.front().getObject(name));
  }
  table.clear();
  if (shown.empty())
    return;
  if (std::exchange(hasPrinted, true))
    llvm::outs() << '\n';
  constexpr unsigned usualWidth = 100;
  unsigned terminal = Process::StandardOutColumns();
  printColumns(llvm::outs(), std::move(shown),
               isWide     ? SIZE_MAX
               : terminal ? terminal
                          : usualWidth);
}

void wavetune::printRows(const Arguments &args, ArrayRef<StringRef> columns,
                         ArrayRef<Row> rows) {
  RowStream stream(args, columns);
  for (const Row &row : rows)
    stream.add(row);
  stream.finish();
}

RowStream::RowStream(const Arguments &args, ArrayRef<StringRef> columns)
    : columns(columns), isWide(showsEverything(args)) {
  if (args.has(OPT_json))
    json.emplace(llvm::outs(), /*IndentSize=*/2).arrayBegin();
}

void RowStream::add(Row row) {
  constexpr size_t rowsInTable = 4000;
  if (json)
    return json->value(std::move(row));
  table.push_back(std::move(row));
  if (table.size() == rowsInTable)
    printTable();
}

void RowStream::startTable(ArrayRef<StringRef> next) {
  printTable();
  columns.assign(next);
}

void RowStream::finish() {
  printTable();
  if (json) {
    json->arrayEnd();
    llvm::outs() << '\n';
  }
  llvm::outs().flush();
}

Error wavetune::flushStandardOutput() {
  llvm::outs().flush();
  std::error_code code = llvm::outs().error();
  llvm::outs().clear_error();
  return withContext("cannot write to standard output",
                     llvm::errorCodeToError(code));
}

void wavetune::printTimedRows(const Arguments &args, const Target &target,
                              ArrayRef<StringRef> columns, ArrayRef<Row> rows) {
  SmallVector<StringRef> shown(columns);
  if (!target.isHost())
    shown.push_back("runtime");
  shown.push_back("reason");
  printRows(args, shown, rows);
}
