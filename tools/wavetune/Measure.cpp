// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Measure.h"
#include "Inputs.h"
#include "Testbed.h"

#include "wavetune/Tuner/Peaks.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace wavetune;

/// Fails now, and not after the measuring, if no file can be written there.
static Error prepareDirectory(StringRef directory) {
  namespace fs = llvm::sys::fs;
  std::error_code code = fs::create_directories(directory);
  if (!code && !fs::is_directory(directory))
    return usageError("'{0}' is a file; --arch-json takes the directory in "
                      "which to write <name>.json",
                      directory);
  if (!code)
    code = fs::access(directory, fs::AccessMode::Write);
  return withContext("cannot write in the directory '" + directory + "'",
                     llvm::errorCodeToError(code));
}

Expected<std::vector<std::string>> wavetune::addPeaks(const Arguments &args,
                                                      Runner &runner,
                                                      StringRef name,
                                                      Row &row) {
  StringRef directory = args.value(OPT_arch_json);
  if (!directory.empty())
    WT_CHECK(prepareDirectory(directory));

  WT_TRY(Target target, withThreads(args, runner.device().target));
  warnOfTooFewCores(target);
  WT_TRY(Peaks peaks, measurePeaks(runner, target));
  if (target.isHost())
    row["target"] = target.str();
  peaks.name = name;

  std::vector<std::string> fields;
  auto add = [&](const std::string &field, llvm::json::Value value) {
    fields.push_back(field);
    row[field] = std::move(value);
  };
  add("mem_bw_gbps", peaks.memoryGbps);
  for (const auto &[key, tflops] : peaks.tflops)
    add(key + "_tflops", tflops);
  add("peaks_source", textField(peaks.source));

  if (!directory.empty()) {
    llvm::SmallString<128> path(directory);
    llvm::sys::path::append(path, name + ".json");
    WT_CHECK(writeFile(path, toArchJson(peaks)));
    add("file", textField(path));
  }
  return fields;
}

void wavetune::printPeaks(const Arguments &args, const Row &row,
                          ArrayRef<std::string> fields) {
  if (fields.empty() || args.has(OPT_json))
    return;
  std::vector<Row> lines;
  for (const std::string &field : fields)
    lines.push_back(Row{{"field", field}, {"value", *row.get(field)}});
  llvm::outs() << '\n';
  printRows(args, {"field", "value"}, lines);
}
