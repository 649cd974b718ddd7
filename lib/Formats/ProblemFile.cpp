// Telling a file's format, and taking its problems over.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "wavetune/Formats/ProblemFile.h"

#include "wavetune/Database/RocMlirTsv.h"
#include "wavetune/Formats/BlasLog.h"
#include "wavetune/Formats/SizeTable.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/StringExtras.h"

#include <map>

using namespace wavetune;

namespace {

constexpr size_t maxProblemsInFile = size_t(1) << 20;

enum class Format : uint8_t { Config, Tuning, Log, Table };

class Collector {
public:
  Collector(StringRef path, StringRef contents,
            const ProblemFileOptions &options)
      : path(path), contents(contents), options(options) {}

  Error read(Format format) {
    if (!options.defaults.empty() &&
        (format == Format::Tuning || format == Format::Log))
      note(1, "--defaults has no effect on this file, whose rows leave nothing "
              "unsaid");
    switch (format) {
    case Format::Config:
      return readLines([&](StringRef line, size_t number) {
        return addConfig(line, number, {placeOf(number)}).takeError();
      });
    case Format::Tuning:
      return readTuning();
    case Format::Log:
      return readLog();
    case Format::Table:
      return readTable();
    }
    llvm_unreachable("every format is handled");
  }

  void report() const {
    for (const auto &[text, lines] : notes)
      options.warn(
          llvm::formatv(
              "{0}:{1}: {2}{3}", displayName(path), lines.first, text,
              lines.count > 1
                  ? llvm::formatv(" ({0} lines in all)", lines.count).str()
                  : "")
              .str());
    if (openRows)
      options.warn(
          llvm::formatv("{0}: {1} of its rows state no type or no layout, and "
                        "have become {2} problems; "
                        "to say what they are, give --defaults \"-t bf16 "
                        "-transA false -transB true\" or the like",
                        displayName(path), openRows, problemsOfOpenRows)
              .str());
  }

  Error checkCount() const {
    if (!firstExcess)
      return Error::success();
    return makeError("{0}:{1}: a file may give at most {2} problems; split it",
                     displayName(path), *firstExcess, maxProblemsInFile);
  }

  ProblemList list;

private:
  struct Lines {
    size_t first = 0, count = 0;
  };

  void note(size_t line, const std::string &text) {
    ++notes.try_emplace(text, Lines{line}).first->second.count;
  }

  void leaveOut(size_t line, StringRef cause) {
    note(line, "left out: " + cause.str());
  }

  Error forgive(size_t line, Error error) {
    if (!error || !options.skipBadRows)
      return error;
    leaveOut(line, toString(std::move(error)));
    return Error::success();
  }

  void leaveGemmOut(size_t line, StringRef cause) {
    leaveOut(line, cause);
    list.leaveOut(placeOf(line) + ": " + cause.str());
  }

  std::string placeOf(size_t line) const {
    return llvm::formatv("{0}:{1}", displayName(path), line);
  }

  /// Also says that the row is taken without its `extras`.
  RowDetails describe(size_t line, ArrayRef<std::string> extras, Fp8Kind fp8) {
    RowDetails details = {placeOf(line), llvm::join(extras, ", "), fp8};
    if (!extras.empty())
      note(line, "taken without " + details.lacks);
    return details;
  }

  /// The readers may skip an error, so that of too many is kept for the end.
  void add(const GemmProblem &problem, size_t line, RowDetails details = {}) {
    if (list.problems.size() < maxProblemsInFile || list.contains(problem))
      list.add(problem, std::move(details));
    else if (!firstExcess)
      firstExcess = line;
  }

  /// Returns how many problems the line stands for.
  Expected<size_t> addConfig(StringRef line, size_t number, RowDetails details,
                             StringRef implied = {}) {
    WT_TRY(std::vector<GemmProblem> parsed,
           parseConfigLine(line, options.types, {options.defaults, implied}));
    WT_TRY(int64_t calls, callsOfLine(line));
    details.calls += double(calls);
    for (const GemmProblem &problem : parsed)
      add(problem, number, details);
    if (!parsed.empty() && !options.defaults.empty()) {
      WT_TRY(SmallVector<StringRef> supplied,
             flagsSupplied(line, options.defaults));
      if (!supplied.empty())
        note(number, "--defaults supplies " + llvm::join(supplied, ", "));
    }
    return parsed.size();
  }

  Error readLines(llvm::function_ref<Error(StringRef, size_t)> visit) {
    size_t number = 0;
    return forEachLine(
        path,
        [&](StringRef line) {
          ++number;
          return forgive(number, visit(line, number));
        },
        contents);
  }

  Error readTuning() {
    TuningTsvReader reader;
    return readLines([&](StringRef line, size_t number) {
      return reader.read(line, [&](const TuningRow &row) {
        if (row.problem && asGemm(*row.problem))
          add(*asGemm(*row.problem), number);
        else if (row.testVector.starts_with_insensitive("conv"))
          leaveOut(number, "another operation");
        else
          leaveGemmOut(
              number,
              "another operation, or a kind of GEMM that is not supported");
        return Error::success();
      });
    });
  }

  void addRecord(const BlasRecord &record) {
    Expected<GemmProblem> problem = toProblem(record.call);
    if (!problem) {
      leaveGemmOut(record.line, toString(problem.takeError()));
      return;
    }
    if (record.winner && list.contains(*problem))
      return;
    RowDetails details =
        describe(record.line, differencesFromProblem(record.call),
                 llvm::cantFail(encodingOf(record.call)));
    if (record.typesAssumed) {
      note(record.line, typesAssumedWarning.str());
      details.lacks += details.lacks.empty() ? "" : ", ";
      details.lacks += typesAssumedPhrase;
    }
    details.calls = double(record.calls);
    add(*problem, record.line, std::move(details));
  }

  Error readLog() {
    auto skip = [&](Error error) {
      options.warn(toString(std::move(error)) + " (skipped)");
    };
    auto omit = [&](size_t line, StringRef cause) { leaveOut(line, cause); };
    BlasLogOptions log;
    log.contents = contents;
    log.leaveOut = omit;
    if (options.skipBadRows)
      log.skipBadRow = skip;
    log.type = soleType(options.types);
    return forEachBlasRecord(
        path, log, [&](const BlasRecord &record) { addRecord(record); });
  }

  Error readTable() {
    auto skip = [&](size_t line, Error error) {
      return forgive(line, std::move(error));
    };
    WT_TRY(SmallVector<StringRef> supplied,
           flagsSupplied("", options.defaults));
    SmallVector<StringRef> required;
    for (StringRef flag : {"-m", "-n", "-k"})
      if (!llvm::is_contained(supplied, flag))
        required.push_back(flag.drop_front());
    return forEachCsvRow(
        path, required, [&](const CsvRow &row) { return addRow(row); },
        contents, skip);
  }

  Error addRow(const CsvRow &row);

  StringRef path, contents;
  const ProblemFileOptions &options;
  std::optional<size_t> firstExcess;
  /// The rows of a table that stand for several problems.
  size_t openRows = 0, problemsOfOpenRows = 0;
  llvm::MapVector<std::string, Lines, std::map<std::string, unsigned>> notes;
};

} // namespace

/// A row means what the config line with the same values does.
Error Collector::addRow(const CsvRow &row) {
  WT_TRY(StringRef label, row.text(row.header().front()));
  if (label.equals_insensitive("total") || label.equals_insensitive("sum")) {
    leaveOut(row.line(), "a row of totals");
    return Error::success();
  }
  WT_TRY(SizeRow read, readSizeRow(row, path, !options.types.empty()));
  if (!read.unsupported.empty()) {
    leaveGemmOut(row.line(), read.unsupported);
    return Error::success();
  }
  // The user's word on a table's scales settles any doubt about them.
  if (options.defaults.contains_insensitive("-scale"))
    llvm::erase_if(read.extras, [](StringRef extra) {
      return extra.starts_with("the quantisation");
    });
  if (!read.remark.empty())
    note(row.line(),
         read.remark + (options.defaults.empty() ? "" : ", after --defaults"));
  size_t before = list.problems.size();
  WT_TRY(size_t count,
         addConfig(read.config, row.line(),
                   describe(row.line(), read.extras, read.fp8), read.implied));
  if (count > 1) {
    ++openRows;
    problemsOfOpenRows += list.problems.size() - before;
  }
  return Error::success();
}

/// The first line that belongs to a format decides.
static Expected<Format> findFormat(StringRef path, StringRef contents) {
  if (looksLikeTuningTsv(contents.take_front(maxLineBytes)))
    return Format::Tuning;
  std::optional<Format> format;
  size_t number = 0;
  auto look = [&](StringRef line) -> Error {
    bool nearTop = ++number <= maxTitleLines + 1;
    if (format || line.ltrim().starts_with("#") || line.trim().empty())
      return Error::success();
    if (nearTop && line.contains("inter_dim") && line.contains("topk"))
      return makeError(
          "this is a table of fused MoE layers, which is not read; "
          "write each of a layer's two GEMMs as a line with -groups");
    if (isBlasLogLine(line))
      format = Format::Log;
    else if (nearTop && isSizeTableHeader(line))
      format = Format::Table;
    else if (line.ltrim().starts_with("-") &&
             llvm::expectedToOptional(parseConfigLine(line)))
      format = Format::Config;
    return Error::success();
  };
  WT_CHECK(forEachLine(path, look, contents));
  return format.value_or(Format::Config);
}

Expected<ProblemList>
wavetune::readProblemFile(StringRef path, StringRef contents,
                          const ProblemFileOptions &options) {
  WT_TRY(Format format, findFormat(path, contents));
  Collector collector(path, contents, options);
  Error error = collector.read(format);
  collector.report();
  WT_CHECK(llvm::joinErrors(collector.checkCount(), std::move(error)));
  if (!collector.list.problems.empty())
    return std::move(collector.list);
  if (format == Format::Config)
    return makeError("'{0}' holds no GEMM; write one on each line, as in "
                     "'-t f16 -m 64 -n 64 -k 64'",
                     path);
  return makeError("'{0}' holds no GEMM that can be taken over", path);
}
