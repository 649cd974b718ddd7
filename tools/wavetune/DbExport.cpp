// `wavetune db export`.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Commands.h"
#include "Inputs.h"

#include "wavetune/Database/JsonLines.h"
#include "wavetune/Database/KernelExport.h"
#include "wavetune/Database/TextFormat.h"
#include "wavetune/Formats/TuningExport.h"
#include "wavetune/Support/Lines.h"

#include "llvm/Support/xxhash.h"

using namespace wavetune;

static Error
forEachJsonLine(const Database &database, bool onlyKernels,
                llvm::function_ref<void(const std::string &)> visit) {
  if (!onlyKernels) {
    WT_CHECK(database.list(Database::Listed::Trials,
                           [&](const Trial &trial) -> Error {
                             visit(toJsonLine(trial));
                             return Error::success();
                           }));
    WT_TRY(std::vector<OtherEntry> others, database.allOtherEntries());
    for (const OtherEntry &entry : others)
      visit(toJsonLine(entry));
  }
  WT_TRY(std::vector<KernelEntry> entries,
         database.allKernelEntries(!onlyKernels));
  for (const KernelEntry &entry : entries)
    visit(toJsonLine(entry));
  return Error::success();
}

static Expected<std::string> makeText(const Arguments &args, StringRef format,
                                      const Database &database) {
  WT_TRY(std::optional<Target> target, readTargetIfGiven(args));
  if (format.starts_with("rocmlir"))
    return makeTuningTsv(database, {.target = target,
                                    .forTriton = format != "rocmlir",
                                    .warn = reportWarning});
  ExportOptions options{.kernels = args.values(OPT_kernel),
                        .warn = reportWarning};
  options.target = target;
  WT_TRY(std::vector<KernelEntry> entries, currentKernelEntries(database));
  if (format == "macros")
    return makeParameterMacros(entries, options);
  return format == "header" ? makeAttributeHeader(entries, options)
                            : makeAttributeJson(entries, options);
}

/// Fails if `path` is an export with rows that the new one lacks. One that
/// holds only kernel entries is a build's copy, which `onlyKernels` may
/// replace.
static Error checkNothingIsLost(StringRef path,
                                std::vector<uint64_t> &lineHashes,
                                bool onlyKernels) {
  llvm::sort(lineHashes);
  size_t lost = 0;
  WT_CHECK(forEachLine(path, [&](StringRef line) -> Error {
    if (line.trim().empty())
      return Error::success();
    WT_TRY(Record record, parseRecord(line));
    bool counts = onlyKernels ? !std::holds_alternative<KernelEntry>(record)
                              : !std::holds_alternative<OtherEntry>(record);
    std::string canonical =
        std::visit([](const auto &row) { return toJsonLine(row); }, record);
    lost += counts &&
            !llvm::binary_search(lineHashes, llvm::xxh3_64bits(canonical));
    return Error::success();
  }));
  if (lost == 0)
    return Error::success();
  return usageError(
      "'{0}' holds {1} rows that this export lacks; add them with "
      "'wavetune db merge', name another file, or remove it first",
      path, lost);
}

Error wavetune::runDbExport(const Arguments &args) {
  static const StringRef formats[] = {"jsonl",  "rocmlir", "rocmlir-triton",
                                      "header", "macros",  "attributes"};
  std::string format = args.value(OPT_format, "jsonl").lower();
  if (!llvm::is_contained(formats, format))
    return asUsageError(unknownName("format", format, formats));
  if (format != "header" && format != "macros" && args.has(OPT_kernel))
    return usageError("--kernel needs --format header");
  WT_TRY(std::optional<Target> target, readTargetIfGiven(args));
  if (format == "jsonl" && target)
    return usageError(
        "--target needs --format header or attributes, or rocmlir");
  if (StringRef(format).starts_with("rocmlir") && args.has(OPT_kernels))
    return usageError("a rocMLIR file holds no kernel entries; drop --kernels");
  WT_CHECK(checkOutputFile(args, format == "jsonl" ? OutputKind::JsonLines
                                 : StringRef(format).starts_with("rocmlir")
                                     ? OutputKind::TuningFile
                                     : OutputKind::Other));
  WT_TRY(Database database, Database::openForReading(readDatabasePath(args)));
  StringRef path = args.value(OPT_output, "-");
  if (format != "jsonl") {
    WT_TRY(std::string text, makeText(args, format, database));
    return writeFile(path, text);
  }
  bool onlyKernels = args.has(OPT_kernels);
  if (isJsonLinesFile(path)) {
    std::vector<uint64_t> hashes;
    WT_CHECK(forEachJsonLine(database, onlyKernels, [&](StringRef line) {
      hashes.push_back(llvm::xxh3_64bits(line));
    }));
    WT_CHECK(checkNothingIsLost(path, hashes, onlyKernels));
  }
  return writeFile(path, [&](llvm::raw_ostream &os) {
    return forEachJsonLine(database, onlyKernels,
                           [&](StringRef line) { os << line << '\n'; });
  });
}
