// Reading a measured tuning space.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "wavetune/Formats/SpaceCsv.h"
#include "wavetune/Support/Csv.h"
#include "wavetune/Support/Lines.h"

#include <map>
#include <set>

using namespace wavetune;

constexpr StringRef timeColumn = "time_ms";

static Expected<std::optional<double>> readTime(const CsvRow &row) {
  WT_TRY(StringRef text, row.text(timeColumn));
  if (text.equals_insensitive("failed"))
    return std::nullopt;
  Expected<std::optional<double>> time = row.number(timeColumn);
  if (!time)
    return makeError("{0}; a point with no time takes 'failed'",
                     toString(time.takeError()));
  if (!(*time > 0))
    return makeError("'{0}' must be above zero or 'failed', not {1}",
                     timeColumn, quote(text));
  return time;
}

namespace {
class SpaceReader {
public:
  Error add(const CsvRow &row) {
    if (space.timesMs.empty())
      WT_CHECK(readHeader(row));
    if (space.timesMs.size() == maxSpacePoints)
      return makeError("a space may have at most {0} points", maxSpacePoints);
    WT_TRY(std::optional<double> time, readTime(row));
    space.timesMs.push_back(time);
    for (auto [column, known] : llvm::zip_equal(space.parameters, positions))
      WT_CHECK(addCell(row, column, known));
    return Error::success();
  }

  SpaceCsv space;

private:
  Error readHeader(const CsvRow &row) {
    for (const std::string &name : row.header()) {
      if (StringRef(name).contains('|'))
        return makeError("rename the column {0}: a name may not hold '|'",
                         quote(name));
      if (!name.empty() && !CsvRow({name}).has(timeColumn))
        space.parameters.push_back({name});
    }
    if (space.parameters.empty() ||
        space.parameters.size() > maxSpaceParameters)
      return makeError("a space needs 1 to {0} columns of parameters, not {1}",
                       maxSpaceParameters, space.parameters.size());
    positions.resize(space.parameters.size());
    return Error::success();
  }

  static Error addCell(const CsvRow &row, SpaceColumn &column,
                       llvm::StringMap<uint32_t> &known) {
    WT_TRY(StringRef text, row.text(column.name));
    if (text.empty())
      return makeError("{0} has no value", quote(column.name));
    auto [entry, isNew] = known.try_emplace(text, column.texts.size());
    column.cells.push_back(entry->second);
    if (isNew) {
      column.texts.push_back(text.str());
      Expected<std::optional<double>> number = row.number(column.name);
      if (!number && text.ltrim("0123456789,.").empty() &&
          text.count(',') + text.count('.') == 1)
        return number.takeError();
      column.numbers.push_back(
          llvm::expectedToOptional(std::move(number)).value_or(std::nullopt));
    }
    return Error::success();
  }

  std::vector<llvm::StringMap<uint32_t>> positions;
};
} // namespace

/// Orders the columns by what they hold, so that a seed's choices never depend
/// on their names, and on their order only where two have the same values.
static void orderByValues(std::vector<SpaceColumn> &columns) {
  using Value = std::pair<std::optional<double>, std::string>;
  std::multimap<std::set<Value>, SpaceColumn> ordered;
  for (SpaceColumn &column : columns) {
    std::set<Value> values;
    for (auto [number, text] : llvm::zip_equal(column.numbers, column.texts))
      values.emplace(number, number ? "" : text);
    ordered.emplace(std::move(values), std::move(column));
  }
  llvm::move(llvm::make_second_range(ordered), columns.begin());
}

static bool tellsPointsApartWithout(const SpaceCsv &space,
                                    const SpaceColumn &left) {
  std::vector<size_t> hashes(space.timesMs.size());
  for (const SpaceColumn &column : space.parameters)
    if (&column != &left)
      for (auto [hash, cell] : llvm::zip_equal(hashes, column.cells))
        hash = llvm::hash_combine(hash, cell);
  llvm::sort(hashes);
  return std::ranges::adjacent_find(hashes) == hashes.end();
}

std::vector<std::string> wavetune::dropRemarks(SpaceCsv &space) {
  // The more texts a column has, the likelier it is to hold remarks.
  std::vector<std::pair<size_t, std::string>> suspects;
  for (const SpaceColumn &column : space.parameters)
    if (column.texts.size() > 1 &&
        llvm::is_contained(column.numbers, std::nullopt))
      suspects.emplace_back(column.texts.size(), column.name);
  llvm::sort(suspects, std::greater());
  std::vector<std::string> dropped;
  for (const std::string &name : llvm::make_second_range(suspects)) {
    auto column = std::ranges::find(space.parameters, name, &SpaceColumn::name);
    if (tellsPointsApartWithout(space, *column)) {
      dropped.push_back(name);
      space.parameters.erase(column);
    }
  }
  return dropped;
}

Expected<SpaceCsv> wavetune::readSpaceCsv(StringRef path) {
  SpaceReader reader;
  WT_CHECK(forEachCsvRow(path, {timeColumn},
                         [&](const CsvRow &row) { return reader.add(row); }));
  if (llvm::count(reader.space.timesMs, std::nullopt) ==
      ptrdiff_t(reader.space.timesMs.size()))
    return makeError("{0}: no point has a time", displayName(path));
  orderByValues(reader.space.parameters);
  return std::move(reader.space);
}
