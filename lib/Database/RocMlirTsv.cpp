// Reading every generation of rocMLIR's tuning file.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "wavetune/Database/RocMlirTsv.h"

#include "RocMlirColumns.h"
#include "wavetune/Support/Csv.h"
#include "wavetune/Target/Chip.h"

#include "llvm/ADT/StringExtras.h"

#include <array>
#include <cmath>
#include <ctime>

using namespace wavetune;
using namespace wavetune::tsv;

/// The column of each cell of a row.
using Layout = SmallVector<Column, NumColumns>;
using Fields = std::array<StringRef, NumColumns + 1>;

static const Layout oldest = {Arch, TestVector, PerfConfig};
static const Layout withCus = {Arch, NumCus, TestVector, PerfConfig, TFlops};
static const Layout newest = {Arch,       NumCus,  NumChiplets, TestVector,
                              PerfConfig, TFlops,  TuningSpace, CommitId,
                              Timestamp,  Duration};

std::optional<double> TuningRow::microseconds() const {
  if (!problem || !tflops)
    return std::nullopt;
  return (*problem)->flops() / *tflops * 1e-6;
}

bool tsv::isTritons(const TuningRow &row) {
  return (row.problem && row.testVector.contains("-transO")) ||
         row.testVector.contains("-supportsSplitK");
}

int64_t tsv::cusMeant(const TuningRow &row, int64_t written) {
  const Processor *processor = row.target.processor();
  if (row.isOwn || !processor || processor->hasMfma)
    return written;
  auto isProduct = [&](int64_t cus) {
    return llvm::any_of(allChips(), [&](const Chip &chip) {
      return chip.processor == processor->name && chip.numCu == cus;
    });
  };
  bool asPairs = isProduct(2 * written);
  return (asPairs == isProduct(written) ? isTritons(row) : asPairs)
             ? 2 * written
             : written;
}

static char separatorOf(StringRef line) {
  for (char separator : {'\t', ';', '|'})
    if (line.contains(separator))
      return separator;
  return ',';
}

/// Nothing unless `cells` are a header. Old ones say "perfConfig (full)".
static std::optional<Layout> parseHeader(ArrayRef<StringRef> cells) {
  Layout layout;
  for (StringRef cell : cells) {
    std::string name = cell.ltrim("#\"").split('(').first.lower();
    llvm::erase_if(name, [](char c) { return !llvm::isAlnum(c); });
    const auto *found = llvm::find_if(columnNames, [&](StringRef known) {
      return known.equals_insensitive(name);
    });
    layout.push_back(Column(found - std::begin(columnNames)));
  }
  for (Column needed : oldest)
    if (!llvm::is_contained(layout, needed))
      return std::nullopt;
  return layout;
}

static bool startsAs(ArrayRef<Column> generation, ArrayRef<Column> header) {
  return generation.take_front(header.size()) == header;
}

static bool namesArch(StringRef cell) {
  return cell.starts_with_insensitive("gfx") ||
         cell.starts_with_insensitive("amdgcn") || cell.starts_with("host:");
}

static Expected<std::optional<double>> readNumber(Column column, StringRef cell,
                                                  char separator) {
  Expected<std::optional<double>> value = parseNumberCell(cell, separator);
  if (!value)
    return makeError("{0} is {1}, {2}", columnNames[column], quote(cell),
                     toString(value.takeError()));
  return value;
}

/// 0 stands for a count that is not known.
static Expected<std::optional<int64_t>> readCount(Column column, StringRef cell,
                                                  char separator) {
  WT_TRY(std::optional<double> value, readNumber(column, cell, separator));
  if (value.value_or(0) == 0)
    return std::nullopt;
  if (*value != std::floor(*value) || std::abs(*value) > INT32_MAX)
    return makeError("{0} is {1}, which is not a count", columnNames[column],
                     quote(cell));
  return int64_t(*value);
}

/// An ISO 8601 time, in UTC unless it says otherwise; 0 for any other text.
static int64_t parseTimestamp(StringRef text) {
  std::tm time{};
  for (int *part : {&time.tm_year, &time.tm_mon, &time.tm_mday, &time.tm_hour,
                    &time.tm_min, &time.tm_sec}) {
    if (part != &time.tm_year)
      text = text.substr(1);
    if (text.consumeInteger(10, *part) || *part < 0 || *part > 9999)
      return 0;
  }
  if (time.tm_year < 1970)
    return 0;
  time.tm_year -= 1900;
  --time.tm_mon;
  int64_t seconds = timegm(&time);
  text = text.ltrim(".0123456789");
  auto [hourText, minuteText] = text.substr(1).split(':');
  uint8_t hours = 0, minutes = 0;
  if (!hourText.getAsInteger(10, hours) &&
      !minuteText.getAsInteger(10, minutes))
    seconds += int64_t(text.front() == '-' ? 60 : -60) * (hours * 60 + minutes);
  return seconds * 1000000;
}

static Error readProblem(StringRef text, TuningRow &row) {
  row.testVector = text;
  if (text.empty())
    return makeError("testVector is empty");
  // Wording the parser's refusal takes longer than all the rest of a row.
  bool likelyOther = text.front() != '-' || text.contains("-seq_len");
  if (likelyOther && !row.isOwn && isUnmodelled(text))
    return Error::success();
  Expected<AnyProblem> problem = parseProblem(text);
  if (problem)
    row.problem = *problem;
  else if (!row.isOwn && isUnmodelled(text))
    consumeError(problem.takeError());
  else
    return withContext("testVector", problem.takeError());
  return Error::success();
}

static bool saysNoResult(StringRef cell) {
  return llvm::any_of(
      ArrayRef<StringRef>{"None", "N/A", "#N/A", "NA", "nan", "inf", "null"},
      [&](StringRef word) {
        return cell.ltrim("+-").equals_insensitive(word);
      });
}

static Error readParams(StringRef text, char separator, TuningRow &row) {
  if (text.empty() || saysNoResult(text))
    return Error::success();
  if (text.front() == '-')
    return makeError("perfConfig is {0}; is a column missing?", quote(text));
  if (separator == ',' && !text.contains(','))
    return makeError("perfConfig is {0}, and it is ambiguous where it ends; "
                     "put quotes around it, or tabs between cells",
                     quote(text));
  row.isOwn = text.consume_front_insensitive(ownParamsPrefix);
  row.params = text;
  return Error::success();
}

static Error readFigures(const Fields &fields, char separator, TuningRow &row) {
  if (!saysNoResult(fields[TFlops])) {
    WT_TRY(row.tflops, readNumber(TFlops, fields[TFlops], separator));
  }
  if (row.tflops.value_or(0) <= 0 ||
      !std::isnormal(row.microseconds().value_or(1)))
    row.tflops.reset();
  row.timingFailed = !row.tflops && !fields[TFlops].empty();
  row.tuningSpace = fields[TuningSpace];
  row.commitId = fields[CommitId];
  row.created = parseTimestamp(fields[Timestamp]);
  // No result depends on it, so it is no reason to refuse a row.
  row.durationSeconds =
      llvm::expectedToOptional(parseNumberCell(fields[Duration], separator))
          .value_or(std::nullopt);
  return Error::success();
}

struct TuningTsvReader::State {
  /// Returns whether `line` is a row, which is then in `cells`.
  Expected<bool> cut(StringRef line) {
    ++lineNumber;
    WT_CHECK(checkIsText(line));
    separator = separatorOf(line);
    bool isComment = line.ltrim(" \t\"").starts_with("#");
    if (Error error = splitCells(line, separator, storage, cells)) {
      if (!isComment)
        return error;
      consumeError(std::move(error));
      return false;
    }
    width = cells.size();
    while (!cells.empty() && cells.back().empty())
      cells.pop_back();
    if (cells.empty())
      return false;
    if (llvm::any_of(cells, namesArch) && !isComment)
      return true;
    if (std::optional<Layout> layout = parseHeader(cells)) {
      header = std::move(*layout);
      title = 0;
      return false;
    }
    if (isComment)
      return false;
    if (hasRows || !header.empty() || line.contains(" -"))
      return true;
    title = title ? title : lineNumber;
    return false;
  }

  /// Generations are mixed in one file, so a row's own shape tells its layout,
  /// unless the header shows that columns were moved or added.
  Expected<ArrayRef<Column>> layoutOfRow() const {
    bool isUsual = startsAs(oldest, header) || startsAs(withCus, header) ||
                   startsAs(newest, header);
    if (!isUsual && (cells.size() > header.size() || width < header.size()))
      return makeError("the row has {0} cells, and its header {1}", width,
                       header.size());
    if (!isUsual)
      return header;
    if (width < oldest.size())
      return makeError("a row needs an arch, a testVector and a perfConfig, "
                       "with tabs between them; is the file cut short?");
    if (cells.size() < 3 || cells[1].contains('-'))
      return oldest;
    if (cells[2].contains('-') || cells.size() == 3)
      return withCus;
    if (width < 5 || (width == 5 && header.size() == newest.size()))
      return makeError("the row ends after {0} cells; is the file cut short?",
                       width);
    return newest;
  }

  Error readArchs(StringRef text) {
    if (text == archText && !archs.empty())
      return Error::success();
    archs.clear();
    SmallVector<Target, 1> parsed;
    for (StringRef name : llvm::split(text, ',')) {
      WT_TRY(Target target, Target::parse(name));
      if (!llvm::is_contained(parsed, target))
        parsed.push_back(target);
    }
    archs = std::move(parsed);
    archText = text;
    return Error::success();
  }

  Error readRow(llvm::function_ref<Error(const TuningRow &)> visit) {
    WT_TRY(ArrayRef<Column> layout, layoutOfRow());
    Fields fields;
    for (auto [column, cell] : llvm::zip(layout, cells))
      fields[column] = cell;
    WT_CHECK(readArchs(fields[Arch]));
    WT_TRY(auto cus, readCount(NumCus, fields[NumCus], separator));
    WT_TRY(auto xcds, readCount(NumChiplets, fields[NumChiplets], separator));
    TuningRow row{.target = archs.front(), .line = lineNumber};
    WT_CHECK(readParams(fields[PerfConfig], separator, row));
    WT_CHECK(readProblem(fields[TestVector], row));
    WT_CHECK(readFigures(fields, separator, row));
    for (const Target &arch : archs) {
      row.target = arch;
      std::optional<int64_t> meant = cus ? cusMeant(row, *cus) : cus;
      WT_TRY(row.target, arch.isHost() ? arch : arch.withCounts(meant, xcds));
      WT_CHECK(visit(row));
    }
    return Error::success();
  }

  Error takeTitle() {
    size_t line = std::exchange(title, 0);
    if (line == 0)
      return Error::success();
    return makeError("line {0} is neither a row of a tuning file, nor a title "
                     "above a header that names arch, testVector and "
                     "perfConfig",
                     line);
  }

  std::string storage, archText;
  std::vector<StringRef> cells;
  /// With the empty cells at the end, which `cells` lacks.
  size_t width = 0;
  char separator = '\t';
  Layout header;
  SmallVector<Target, 1> archs;
  size_t lineNumber = 0;
  /// The first line of text that only a header below it would excuse, or 0.
  size_t title = 0;
  bool hasRows = false;
};

TuningTsvReader::TuningTsvReader() : state(std::make_unique<State>()) {}
TuningTsvReader::~TuningTsvReader() = default;

Error TuningTsvReader::read(
    StringRef line, llvm::function_ref<Error(const TuningRow &)> visit) {
  WT_TRY(bool isRow, state->cut(line));
  if (!isRow)
    return Error::success();
  state->hasRows = true;
  WT_CHECK(state->readRow(visit));
  return state->takeTitle();
}

Error TuningTsvReader::finish() const { return state->takeTitle(); }

Error wavetune::forEachTuningRow(
    StringRef path, llvm::function_ref<Error(const TuningRow &)> visit,
    BadRowHandler onBadRow) {
  TuningTsvReader reader;
  WT_CHECK(forEachLineOrSkip(
      path, [&](StringRef line) { return reader.read(line, visit); },
      onBadRow));
  return withContext(path, reader.finish());
}

bool wavetune::looksLikeTuningTsv(StringRef start) {
  start.consume_front("\xEF\xBB\xBF");
  std::string storage;
  std::vector<StringRef> cells;
  for (size_t i = 0; i <= maxTitleLines && !start.empty(); ++i) {
    StringRef line;
    std::tie(line, start) = llvm::getToken(start, "\r\n");
    if (line.contains('\0'))
      return false;
    if (llvm::errorToBool(splitCells(line, separatorOf(line), storage, cells)))
      continue;
    if (parseHeader(cells) ||
        (cells.size() >= 3 && namesArch(cells[0]) && line.contains(" -")))
      return true;
  }
  return false;
}
