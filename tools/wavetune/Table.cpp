// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Table.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/Unicode.h"

using namespace wavetune;

constexpr size_t gap = 2;

static size_t widthOf(StringRef text) {
  int columns =
      llvm::isASCII(text) ? -1 : llvm::sys::unicode::columnWidthUTF8(text);
  return columns < 0 ? text.size() : columns;
}

/// Takes one line off `text`, and ends it at a space or else after a mark if it
/// can.
static StringRef takeLine(StringRef &text, size_t width) {
  size_t end = width >= text.size() ? text.size() : 0;
  for (size_t used = 0; end < text.size();) {
    StringRef next = text.substr(end, llvm::getNumBytesForUTF8(text[end]));
    used += widthOf(next);
    if (used > width && end > 0)
      break;
    end += next.size();
  }
  if (size_t space = text.take_front(end + 1).rfind(' '),
      mark = text.take_front(end).find_last_of("_,:/(");
      end < text.size())
    end = space != StringRef::npos && space > 0 ? space
          : mark != StringRef::npos             ? mark + 1
                                                : end;
  StringRef line = text.take_front(end);
  text = text.drop_front(end).ltrim(' ');
  return line;
}

static void printRow(llvm::raw_ostream &os, SmallVector<StringRef> cells,
                     ArrayRef<size_t> widths) {
  do {
    std::string line;
    for (auto [cell, width] : llvm::zip_equal(cells, widths)) {
      StringRef part = takeLine(cell, width);
      line += part;
      line.append(std::max(width, widthOf(part)) - widthOf(part) + gap, ' ');
    }
    os << StringRef(line).rtrim(' ') << '\n';
  } while (!llvm::all_of(cells, std::mem_fn(&StringRef::empty)));
}

/// With the widest part of its name, as that may be split after a `_`.
static size_t leastWidth(const Column &column) {
  size_t width = 0;
  for (StringRef part : llvm::split(column.name, '_'))
    width =
        std::max(width, part.size() + !StringRef(column.name).ends_with(part));
  for (const std::string &cell : column.cells)
    width = std::max(width, widthOf(cell));
  return width;
}

void wavetune::printColumns(llvm::raw_ostream &os, std::vector<Column> columns,
                            size_t width) {
  constexpr size_t narrowest = 9;
  std::vector<size_t> widths;
  llvm::transform(columns, std::back_inserter(widths), leastWidth);
  auto total = [&] { return llvm::sum_of(widths) + gap * (widths.size() - 1); };

  std::vector<Column> shared;
  while (total() > width) {
    size_t widest = 0;
    for (size_t i = 0; i < columns.size(); ++i)
      if (columns[i].isText && (!widest || widths[i] > widths[widest - 1]) &&
          llvm::all_equal(columns[i].cells))
        widest = i + 1;
    if (!widest || columns.size() == 1)
      break;
    shared.push_back(std::move(columns[widest - 1]));
    columns.erase(columns.begin() + ptrdiff_t(widest - 1));
    widths.erase(widths.begin() + ptrdiff_t(widest - 1));
  }
  for (size_t &own : widths)
    own = std::min(own, width);
  while (total() > width && *llvm::max_element(widths) > narrowest)
    --*llvm::max_element(widths);
  for (auto [column, own] : llvm::zip_equal(columns, widths))
    if (column.name.size() > own && total() + column.name.size() - own <= width)
      own = column.name.size();

  SmallVector<StringRef> cells(columns.size());
  for (size_t row = 0; row <= columns.front().cells.size(); ++row) {
    for (auto [cell, column] : llvm::zip_equal(cells, columns))
      cell = row == 0 ? column.name : column.cells[row - 1];
    printRow(os, cells, widths);
  }
  for (const Column &column : llvm::reverse(shared))
    printRow(os, {column.name + ":", column.cells.front()},
             {column.name.size() + 1,
              std::max(width, 4 * narrowest) - column.name.size() - 1 - gap});
}
