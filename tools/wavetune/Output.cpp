// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Output.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/Support/Format.h"
#include "llvm/Support/WithColor.h"

using namespace wavetune;
namespace json = llvm::json;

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

static std::string cellText(const Row &row, StringRef column) {
  std::string text = cellText(row.get(column));
  return column == "kernel" ? llvm::demangle(text) : text;
}

static void printTable(ArrayRef<StringRef> columns, ArrayRef<Row> rows) {
  std::vector<std::string> lines(rows.size() + 1);
  size_t start = 0;
  for (StringRef column : columns) {
    if (llvm::none_of(rows, [&](const Row &row) { return row.get(column); }))
      continue;
    size_t end = 0;
    for (auto [i, line] : llvm::enumerate(lines)) {
      line.resize(start, ' ');
      line += i == 0 ? column.str() : cellText(rows[i - 1], column);
      end = std::max(end, line.size());
    }
    start = end + 2;
  }
  if (!rows.empty())
    for (const std::string &line : lines)
      llvm::outs() << line << '\n';
}

static void printJson(ArrayRef<Row> rows) {
  json::OStream stream(llvm::outs(), /*IndentSize=*/2);
  stream.array([&] {
    for (const Row &row : rows)
      stream.value(Row(row));
  });
  llvm::outs() << '\n';
}

void wavetune::printRows(const Arguments &args, ArrayRef<StringRef> columns,
                         ArrayRef<Row> rows) {
  if (args.has(OPT_json))
    printJson(rows);
  else
    printTable(columns, rows);
  llvm::outs().flush();
}

RowStream::RowStream(const Arguments &args, ArrayRef<StringRef> columns)
    : columns(columns) {
  if (args.has(OPT_json))
    json.emplace(llvm::outs(), /*IndentSize=*/2).arrayBegin();
}

void RowStream::add(Row row) {
  if (json)
    json->value(std::move(row));
  else
    table.push_back(std::move(row));
}

void RowStream::finish() {
  if (!json)
    return printTable(columns, table);
  json->arrayEnd();
  llvm::outs() << '\n';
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
