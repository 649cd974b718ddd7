// `wavetune report`.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Commands.h"
#include "Inputs.h"

#include "wavetune/Report/Html.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace wavetune;
namespace fs = llvm::sys::fs;

/// The file that `--arch-json` names, or the JSON files of its directory.
static Expected<std::vector<std::string>> peakFiles(const Arguments &args) {
  StringRef given = args.value(OPT_arch_json);
  if (!fs::is_directory(given))
    return args.values(OPT_arch_json);
  std::vector<std::string> paths;
  std::error_code code;
  for (fs::directory_iterator file(given, code), end; !code && file != end;
       file.increment(code))
    if (llvm::sys::path::extension(file->path()) == ".json")
      paths.push_back(file->path());
  if (code)
    return llvm::createFileError(given, code);
  if (paths.empty())
    return makeError("there is no arch JSON in '{0}'; write one with 'wavetune "
                     "device --measure --arch-json {0}'",
                     given);
  llvm::sort(paths);
  return paths;
}

static Error addBaseline(const Arguments &args, ReportOptions &options) {
  StringRef path = args.value(OPT_baseline);
  WT_CHECK(checkNotOutput(args, path));
  WT_TRY(Baseline baseline, loadBaseline(args));
  std::string &source = options.sources.emplace_back(
      "baseline " + llvm::sys::path::filename(path).str());
  if (!baseline.leftOut.empty())
    source += llvm::formatv(" ({0} left out)", baseline.leftOut.size());
  options.baseline = std::move(baseline);
  return Error::success();
}

Error wavetune::runReport(const Arguments &args) {
  WT_TRY(StringRef output, args.required(OPT_output));
  WT_CHECK(checkOutputFile(args));
  std::string path = readDatabasePath(args);
  ReportOptions options;
  options.sources = {"Database " + llvm::sys::path::filename(path).str()};
  WT_TRY(options.target, readTargetIfGiven(args));
  if (options.target)
    options.sources.push_back("target " + options.target->describe());
  WT_TRY(options.list, readProblemsIfGiven(args));
  if (args.has(OPT_baseline))
    WT_CHECK(addBaseline(args, options));
  WT_TRY(std::vector<std::string> files, peakFiles(args));
  for (const std::string &file : files) {
    WT_CHECK(checkNotOutput(args, file));
    WT_TRY(options.peaks.emplace_back(), readArchJson(file));
  }
  WT_TRY(Database database, Database::openForReading(path));
  return writeFile(output, [&](llvm::raw_ostream &os) {
    return writeHtmlReport(os, database, options);
  });
}
