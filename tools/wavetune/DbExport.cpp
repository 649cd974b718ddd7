// `wavetune db export`.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Commands.h"
#include "Inputs.h"

#include "wavetune/Database/JsonLines.h"
#include "wavetune/Database/KernelExport.h"
#include "wavetune/Database/TextFormat.h"
#include "wavetune/Formats/TuningExport.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/StringExtras.h"

using namespace wavetune;

static Expected<std::string> makeJsonLines(const Arguments &args,
                                           const Database &database) {
  std::string text;
  WT_CHECK(database.snapshot([&]() -> Error {
    if (!args.has(OPT_kernels)) {
      WT_TRY(std::vector<Trial> trials, database.allTrials());
      for (const Trial &trial : trials)
        text += toJsonLine(trial) + "\n";
      WT_TRY(std::vector<OtherEntry> others, database.allOtherEntries());
      for (const OtherEntry &entry : others)
        text += toJsonLine(entry) + "\n";
    }
    WT_TRY(std::vector<KernelEntry> entries,
           database.allKernelEntries(!args.has(OPT_kernels)));
    for (const KernelEntry &entry : entries)
      text += toJsonLine(entry) + "\n";
    return Error::success();
  }));
  return text;
}

static Expected<std::string> makeText(const Arguments &args, StringRef format,
                                      const Database &database) {
  if (format == "jsonl")
    return makeJsonLines(args, database);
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

/// Fails if `path` is an export with rows that `text` lacks. One that holds
/// only kernel entries is a build's copy, which `onlyKernels` may replace.
static Error checkNothingIsLost(StringRef path, StringRef text,
                                bool onlyKernels) {
  if (!isJsonLinesFile(path))
    return Error::success();
  WT_TRY(Records old, readJsonLines(path));
  llvm::DenseSet<StringRef> lines(llvm::from_range, llvm::split(text, '\n'));
  auto isLost = [&](const auto &row) {
    return !lines.contains(toJsonLine(row));
  };
  size_t lost =
      llvm::count_if(old.trials, isLost) +
      (onlyKernels ? old.others.size() : llvm::count_if(old.kernels, isLost));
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
  WT_TRY(std::string text, makeText(args, format, database));
  StringRef path = args.value(OPT_output, "-");
  WT_CHECK(checkNothingIsLost(path, text, args.has(OPT_kernels)));
  return writeFile(path, text);
}
