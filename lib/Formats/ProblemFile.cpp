// Telling a file's format, and taking its problems over.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "wavetune/Formats/ProblemFile.h"

#include "wavetune/Formats/BlasLog.h"
#include "wavetune/Formats/Csv.h"
#include "wavetune/Formats/GemmConfig.h"
#include "wavetune/Formats/Lines.h"
#include "wavetune/Formats/RocMlirTsv.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/StringExtras.h"

#include <map>
#include <set>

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
    switch (format) {
    case Format::Config:
      return readLines([&](StringRef line, size_t number) {
        return addConfig(line, number);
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
  }

  Error checkCount() const {
    if (!firstExcess)
      return Error::success();
    return makeError("{0}:{1}: a file may give at most {2} problems; split it",
                     displayName(path), *firstExcess, maxProblemsInFile);
  }

  std::vector<GemmProblem> takeProblems() { return std::move(problems); }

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

  /// The readers may skip an error, so that of too many is kept for the end.
  void add(const GemmProblem &problem, size_t line) {
    if (problems.size() < maxProblemsInFile) {
      if (seen.insert(problem).second)
        problems.push_back(problem);
    } else if (!firstExcess && !seen.contains(problem)) {
      firstExcess = line;
    }
  }

  Error addConfig(StringRef line, size_t number) {
    WT_TRY(std::vector<GemmProblem> parsed,
           parseConfigLine(line, options.types));
    for (const GemmProblem &problem : parsed)
      add(problem, number);
    return Error::success();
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
        if (row.problem)
          add(*row.problem, number);
        else
          leaveOut(
              number,
              "another operation, or a kind of GEMM that is not supported");
        return Error::success();
      });
    });
  }

  void addRecord(const BlasRecord &record) {
    Expected<GemmProblem> problem = toProblem(record.call);
    if (!problem) {
      leaveOut(record.line, toString(problem.takeError()));
      return;
    }
    if (record.typesAssumed)
      note(record.line, typesAssumedWarning.str());
    bool isNew = !seen.contains(*problem);
    add(*problem, record.line);
    std::vector<std::string> extras = differencesFromProblem(record.call);
    if (!extras.empty() && (isNew || !record.winner))
      note(record.line, "taken without " + llvm::join(extras, ", "));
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
    return forEachCsvRow(
        path, {"m", "n", "k"}, [&](const CsvRow &row) { return addRow(row); },
        contents, skip);
  }

  Error addRow(const CsvRow &row);

  StringRef path, contents;
  const ProblemFileOptions &options;
  std::vector<GemmProblem> problems;
  std::set<GemmProblem> seen;
  std::optional<size_t> firstExcess;
  llvm::MapVector<std::string, Lines, std::map<std::string, unsigned>> notes;
};

} // namespace

static Error writeSizes(const CsvRow &row, llvm::raw_ostream &os) {
  for (auto [flag, column] :
       {std::pair("g", "g|batch|batch_count|batch_size|b"), std::pair("m", "m"),
        std::pair("n", "n"), std::pair("k", "k")}) {
    WT_TRY(std::optional<int64_t> size,
           row.count(column, GemmProblem::maxSize));
    if (size)
      os << " -" << flag << ' ' << *size;
  }
  return Error::success();
}

static Error writeSwitches(const CsvRow &row, llvm::raw_ostream &os) {
  for (auto [flag, column] :
       {std::pair("transA", "transA|transposeA"),
        std::pair("transB", "transB|transposeB"), std::pair("transO", "transO"),
        std::pair("accumulate", "accumulate"), std::pair("bias", "bias")}) {
    WT_TRY(StringRef text, row.text(column));
    if (isTransposeLetter(text) && StringRef(flag).starts_with("trans"))
      text = text.equals_insensitive("n") ? "false" : "true";
    if (!llvm::all_of(text, llvm::isAlnum))
      return makeError("{0} is {1}, and not true or false", flag, quote(text));
    if (!text.empty())
      os << " -" << flag << ' ' << text;
  }
  return Error::success();
}

/// Takes one type in any spelling, or a pair such as `fp8_bf8`.
static Expected<std::string> spellTypes(StringRef text) {
  if (std::optional<ElementType> type =
          llvm::expectedToOptional(parseBlasType(text)))
    return toString(*type).str();
  WT_TRY(ElementType a, parseBlasType(text.split('_').first));
  WT_TRY(ElementType b, parseBlasType(text.split('_').second));
  return (toString(a) + "_" + toString(b)).str();
}

static Error writeTypes(const CsvRow &row, llvm::raw_ostream &os) {
  WT_TRY(StringRef scaled, row.text("ScaledGemm"));
  if (scaled.equals_insensitive("true"))
    return makeError("scaled GEMMs are not supported");
  WT_TRY(
      StringRef a,
      row.text("a_type|DataType|dtype|type|t|precision|in_dtype|input_type"));
  WT_TRY(StringRef b, row.text("b_type"));
  // `d_type` is the output beside `a_type`, and otherwise reads as `dtype`.
  WT_TRY(StringRef c,
         row.text(row.has("a_type")
                      ? "OutDataType|d_type|c_type"
                      : "OutDataType|out_dtype|out_type|output_type|c_type"));
  for (auto [prefix, text] :
       {std::pair(" -t ", a), std::pair("_", a.empty() ? a : b),
        std::pair(" -out_datatype ", c)}) {
    if (text.empty())
      continue;
    WT_TRY(std::string types, spellTypes(text));
    os << prefix << types;
  }
  return Error::success();
}

/// A row means what the config line with the same values does.
Error Collector::addRow(const CsvRow &row) {
  WT_TRY(StringRef label, row.text(row.header().front()));
  if (label.equals_insensitive("total") || label.equals_insensitive("sum")) {
    leaveOut(row.line(), "a row of totals");
    return Error::success();
  }
  std::string config;
  llvm::raw_string_ostream os(config);
  WT_CHECK(writeSizes(row, os));
  WT_CHECK(writeSwitches(row, os));
  if (Error error = writeTypes(row, os)) {
    leaveOut(row.line(), toString(std::move(error)));
    return Error::success();
  }
  WT_TRY(StringRef activation, row.text("activation"));
  if (parseActivation(activation))
    os << " -activation " << activation;
  else if (!activation.empty())
    note(row.line(), "taken without the activation " + quote(activation));
  return addConfig(config, row.line());
}

/// Two sizes are enough, so that the lack of the third is named.
static bool isTableHeader(StringRef line) {
  return llvm::any_of(csvSeparators, [&](char separator) {
    CsvRow header(splitCsvLine(line, separator));
    return int(header.has("m")) + int(header.has("n")) + int(header.has("k")) >=
           2;
  });
}

/// The first line that belongs to a format decides.
static Expected<Format> findFormat(StringRef path, StringRef contents) {
  if (looksLikeTuningTsv(contents.take_front(maxLineBytes)))
    return Format::Tuning;
  std::optional<Format> format;
  size_t number = 0;
  auto look = [&](StringRef line) {
    bool nearTop = ++number <= maxTitleLines + 1;
    if (format || line.ltrim().starts_with("#") || line.trim().empty())
      return Error::success();
    if (isBlasLogLine(line))
      format = Format::Log;
    else if (nearTop && isTableHeader(line))
      format = Format::Table;
    else if (line.ltrim().starts_with("-") &&
             llvm::expectedToOptional(parseConfigLine(line)))
      format = Format::Config;
    return Error::success();
  };
  WT_CHECK(forEachLine(
      path, [&](StringRef line) -> Error { return look(line); }, contents));
  return format.value_or(Format::Config);
}

Expected<std::vector<GemmProblem>>
wavetune::readProblemFile(StringRef path, StringRef contents,
                          const ProblemFileOptions &options) {
  WT_TRY(Format format, findFormat(path, contents));
  Collector collector(path, contents, options);
  Error error = collector.read(format);
  collector.report();
  WT_CHECK(llvm::joinErrors(collector.checkCount(), std::move(error)));
  std::vector<GemmProblem> problems = collector.takeProblems();
  if (!problems.empty())
    return problems;
  if (format == Format::Config)
    return noGemmIn(path);
  return makeError("'{0}' holds no GEMM that can be taken over", path);
}
