// Following a log's banners, command lines, headers and rows.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "wavetune/Formats/BlasLog.h"

#include "BlasFields.h"
#include "BlasLines.h"
#include "wavetune/Support/Lines.h"

#include "llvm/ADT/StringExtras.h"

#include <cmath>

using namespace wavetune;

/// Whether `header` is a benchmark's without its times. Only BLAS has leading
/// dimensions and factors, and its matrices are column-major.
static bool listsCalls(const CsvRow &header) {
  // The CSV file of `bench` is row-major, with or without leading dimensions.
  return header.has("transA") &&
         !header.has("us|hipblaslt-us|rocblas-us|PerfConfig") &&
         (header.has("lda|ldb|ldc") ||
          (header.has("alpha") && header.has("beta")));
}

namespace {

class LogReader {
public:
  LogReader(StringRef path, const BlasLogOptions &options,
            llvm::function_ref<void(const BlasRecord &)> visit)
      : name(displayName(path)), options(options), visit(visit) {}

  Error add(StringRef line) {
    ++lineNumber;
    // Other programs write to a job's log too, and a crash leaves zeros in it.
    if (size_t last = line.rfind('\0'); last != StringRef::npos) {
      StringRef lost = line.take_front(last);
      if (isBlasLogLine(lost) ||
          (header && lost.count(header->getSeparator()) > 1))
        return forgive(
            lineNumber,
            makeError("a zero byte has damaged this line; restore it, "
                      "or pass --skip-bad-rows"));
      firstBinary = firstBinary ? firstBinary : lineNumber;
      line = line.drop_front(last + 1);
    }
    if (line.ltrim().starts_with("#") && !parseBenchHeader(line.ltrim("# ")))
      return Error::success();
    // A command that was typed may go on over several lines.
    if (line.rtrim().ends_with("\\") && joined.size() < maxLineBytes &&
        (!joined.empty() || line.contains("-bench"))) {
      joined += line.rtrim().drop_back().str() + " ";
      return Error::success();
    }
    std::string whole = std::exchange(joined, {}) + line.str();
    return forgive(lineNumber, read(StringRef(whole).ltrim("# ")));
  }

  Error finish() {
    flush();
    WT_CHECK(withContext(name + ":" + llvm::Twine(lineNumber),
                         forgive(lineNumber, endTable())));
    if (found)
      return Error::success();
    if (firstBinary)
      return withContext(name + ":" + llvm::Twine(firstBinary),
                         checkIsText({"\0", 1}));
    return makeError(
        "'{0}' holds no GEMM of hipblaslt-bench, rocblas-bench or TunableOp; "
        "a benchmark's header has the column hipblaslt-Gflops or "
        "rocblas-Gflops",
        name);
  }

private:
  Error forgive(size_t line, Error error) const {
    if (!error || !options.skipBadRow)
      return error;
    options.skipBadRow(
        withContext(name + ":" + llvm::Twine(line), std::move(error)));
    return Error::success();
  }

  Error leaveOut(const llvm::Twine &cause) {
    flush();
    if (options.leaveOut)
      options.leaveOut(lineNumber, cause.str());
    return Error::success();
  }

  Error read(StringRef line) {
    if (std::optional<BenchCommand> command = parseBenchCommand(line))
      return readCommand(*command, /*isProfile=*/false);
    if (isProfiledCall(line)) {
      llvm::BumpPtrAllocator allocator;
      llvm::StringSaver texts(allocator);
      WT_TRY(BenchCommand call, parseProfiledCall(line, texts));
      return readCommand(call, /*isProfile=*/true);
    }
    if (auto row = splitTunableOpRow(line)) {
      WT_TRY(std::optional<BlasRecord> record,
             readTunableOpRow(row->first, row->second));
      if (!record)
        return leaveOut("this TunableOp operation is not known");
      record->arch = validatedArch;
      emit(*record);
      return Error::success();
    }
    if (readRemark(withoutPadding(line)))
      return Error::success();
    if (std::optional<CsvRow> names = parseBenchHeader(line))
      return startTable(std::move(*names));
    return header ? readRow(*header, line) : Error::success();
  }

  bool readRemark(StringRef text) {
    if (text.contains("GCN_ARCH_NAME")) {
      validatedArch = findArch(text);
    } else if (text.consume_front("--Solution index:")) {
      if (last)
        last->solution = text.trim();
    } else if (text.starts_with("Winner:")) {
      underWinner = true;
    } else if (text.starts_with("Query device")) {
      device.clear();
      arch.clear();
      if (StringRef id = text.split("device ID is ").second; !id.empty())
        deviceId = id.take_while(llvm::isDigit);
    } else if (text.consume_front("Device ID ")) {
      readDevice(text);
    } else {
      return false;
    }
    return true;
  }

  static StringRef findArch(StringRef text) {
    return text.substr(text.find("gfx")).take_until([](char c) {
      return StringRef(" \t,;\"").contains(c);
    });
  }

  /// Some banners list every device, and others only the one that ran.
  void readDevice(StringRef text) {
    auto [id, description] = text.split(':');
    if (id.trim() != deviceId && (!device.empty() || !arch.empty()))
      return;
    device = description.split("gfx").first.trim();
    arch = findArch(description);
  }

  Error readCommand(const BenchCommand &command, bool isProfile) {
    lastCommand.reset();
    if (!llvm::equal(flags.header(), command.flags))
      flags = CsvRow(command.flags);
    flags.setCells(command.values);
    WT_TRY(StringRef id, flags.text("device"));
    deviceId = id.empty() ? "0" : id;
    WT_TRY(StringRef function, flags.text("f|function"));
    bool isGemm = function.empty() || function.equals_insensitive("matmul") ||
                  function.split('_').first == "gemm";
    if (!isGemm)
      return leaveOut(quote(function) + " is not a GEMM");
    if (!flags.has("m|sizem|n|sizen|k|sizek"))
      return leaveOut("the command states no sizes");
    BlasRecord record;
    record.library = command.library;
    record.callOnly = true;
    // Each benchmark has its own default.
    record.call.aType = record.call.bType = record.call.dType =
        command.library == "rocblas" ? "f32_r" : "f16_r";
    WT_CHECK(readCallFields(flags, record));
    if (isProfile) {
      WT_TRY(std::optional<int64_t> calls, flags.count("call_count"));
      record.calls = calls.value_or(1);
    } else {
      addUnknownFlags(flags, record.call);
    }
    lastCommand = record;
    emit(record);
    return Error::success();
  }

  Error endTable() {
    if (size_t line = std::exchange(rowlessHeader, 0))
      return makeError(
          "the header on line {0} has no row; is the log cut short?", line);
    return Error::success();
  }

  Error startTable(CsvRow names) {
    std::optional<CsvRow> previous = std::exchange(header, std::nullopt);
    bool isRepeat = previous && previous->header() == names.header();
    WT_CHECK(forgive(lineNumber, isRepeat ? Error::success() : endTable()));
    if (names.has("rocblas-Gflops") &&
        !(names.has("m") && names.has("n") && names.has("k")))
      return leaveOut("this result is not of a GEMM");
    for (StringRef column :
         {StringRef(gflopsColumn), {"m"}, {"n"}, {"k"}, {"transA"}, {"transB"}})
      if (!names.has(column) && !(column == gflopsColumn && listsCalls(names)))
        return makeError("the header lacks the column {0}",
                         llvm::join(llvm::split(column, '|'), " or "));
    // The earlier one already knows where its columns are.
    if (isRepeat && previous->getSeparator() == names.getSeparator())
      header = std::move(previous);
    else
      header = std::move(names);
    rowlessHeader = lineNumber;
    return Error::success();
  }

  /// Whether `cells` are meant as a row, if perhaps a damaged one.
  bool isRow(ArrayRef<StringRef> cells, size_t width) const {
    size_t letters = llvm::count_if(cells, isTransposeLetter);
    size_t numbers = llvm::count_if(cells, [](StringRef cell) {
      double value = 0;
      return !cell.empty() && llvm::to_float(cell, value);
    });
    if (rowlessHeader)
      return letters + numbers >= 2;
    return letters >= 2 || (letters + numbers) * 2 > width;
  }

  Error readRow(CsvRow &row, StringRef line) {
    std::vector<std::string> texts = splitBenchLine(line, row.getSeparator());
    std::vector<StringRef> cells(texts.begin(), texts.end());
    size_t width = row.header().size(), used = usedWidth(cells);
    if (!isRow(cells, width))
      return Error::success();
    rowlessHeader = 0;
    bool isWinner = std::exchange(underWinner, false);
    auto wrongWidth = [&] {
      return makeError(
          "the row has {0} columns, and its header {1}; restore the row, or "
          "pass --skip-bad-rows",
          used, width);
    };
    if (cells.size() < width || used > width)
      return wrongWidth();
    row.setCells(ArrayRef(cells).take_front(width));
    WT_TRY(BlasRecord record, readResult(row));
    // A spreadsheet pads a row that lost a cell, so the rest may have moved.
    if (used < width && !record.callOnly && !isConsistent(record))
      return wrongWidth();
    record.winner = isWinner;
    emit(record);
    return Error::success();
  }

  static bool isConsistent(const BlasRecord &record) {
    return record.us && record.tflops &&
           std::abs(megaflopsOver(record.call, *record.us) / *record.tflops -
                    1) < 0.05;
  }

  Expected<BlasRecord> readResult(const CsvRow &row) const {
    BlasRecord record;
    record.library = row.has("hipblaslt-Gflops") ? "hipblaslt" : "rocblas";
    record.device = device;
    record.arch = arch;
    WT_CHECK(readCallFields(row, record));
    completeFromCommand(record);
    completeTypes(record);
    record.callOnly = !row.has(gflopsColumn);
    WT_CHECK(readBenchTime(row, record));
    return record;
  }

  void completeFromCommand(BlasRecord &record) const {
    auto shape = [](const BlasRecord &of) {
      return std::tie(of.library, of.call.m, of.call.n, of.call.k);
    };
    if (!lastCommand || shape(*lastCommand) != shape(record))
      return;
    for (auto type : {&BlasCall::aType, &BlasCall::bType, &BlasCall::dType,
                      &BlasCall::computeType})
      if ((record.call.*type).empty())
        record.call.*type = lastCommand->call.*type;
    if (record.call.otherOptions.empty())
      record.call.otherOptions = lastCommand->call.otherOptions;
    if (!record.cold)
      record.cold = lastCommand->cold;
  }

  void completeTypes(BlasRecord &record) const {
    BlasCall &call = record.call;
    if (call.aType.empty()) {
      // The 23 columns of hipblaslt-bench have only the output's type.
      call.aType = call.dType == "i32_r" ? "i8_r" : call.dType;
      if (options.type)
        call.aType = toString(*options.type);
      record.typesAssumed = call.aType.empty();
      if (record.typesAssumed)
        call.aType = "f32_r";
    }
    if (call.bType.empty())
      call.bType = call.aType;
    if (call.dType.empty())
      call.dType = call.aType == "i8" ? "i32" : call.aType;
  }

  /// A record is held back, as its solution may follow.
  void emit(const BlasRecord &record) {
    flush();
    last = record;
    last->line = lineNumber;
    found = true;
  }

  void flush() {
    if (std::optional<BlasRecord> record = std::exchange(last, std::nullopt))
      visit(*record);
  }

  StringRef name;
  const BlasLogOptions &options;
  llvm::function_ref<void(const BlasRecord &)> visit;
  std::optional<CsvRow> header;
  CsvRow flags;
  std::optional<BlasRecord> last, lastCommand;
  std::string joined, device, arch, validatedArch, deviceId = "0";
  size_t lineNumber = 0, firstBinary = 0;
  /// The line of the header, until a row has followed it.
  size_t rowlessHeader = 0;
  bool underWinner = false, found = false;
};

} // namespace

bool wavetune::isBlasLogLine(StringRef line) {
  if (line.ltrim().starts_with("#"))
    return false;
  if (parseBenchCommand(line) || isProfiledCall(line) ||
      splitTunableOpRow(line))
    return true;
  std::optional<CsvRow> header = parseBenchHeader(line);
  // Even a header that is refused later must not pass for a row-major table.
  return header && (line.contains_insensitive("hipblaslt-Gflops") ||
                    header->has(gflopsColumn) || listsCalls(*header));
}

Error wavetune::forEachBlasRecord(
    StringRef path, const BlasLogOptions &options,
    llvm::function_ref<void(const BlasRecord &)> visit) {
  LogReader reader(path, options, visit);
  WT_CHECK(forEachLine(
      path, [&](StringRef line) { return reader.add(line); },
      options.contents));
  return reader.finish();
}

Expected<std::vector<BlasRecord>>
wavetune::readBlasLog(StringRef path, const BlasLogOptions &options) {
  std::vector<BlasRecord> records;
  WT_CHECK(forEachBlasRecord(path, options, [&](const BlasRecord &record) {
    records.push_back(record);
  }));
  return records;
}
