// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "TuningFile.h"

#include "Inputs.h"

#include "llvm/Support/MemoryBuffer.h"

using namespace wavetune;
namespace fs = llvm::sys::fs;

Error wavetune::checkOneStandardOutput(const Arguments &args) {
  if (args.value(OPT_output) == "-" && args.has(OPT_json))
    return usageError("-o - and --json both write to standard output; give -o "
                      "a file");
  return Error::success();
}

/// Whether the file's last line lacks its ending.
static Expected<bool> checkExisting(StringRef path) {
  if (path == "-" || !fs::is_regular_file(path))
    return false;
  auto file = llvm::MemoryBuffer::getFile(path, /*IsText=*/false,
                                          /*RequiresNullTerminator=*/false);
  if (!file)
    return makeError("cannot read '{0}': {1}", path, file.getError().message());
  StringRef text = (*file)->getBuffer();
  if (!text.trim().empty() && !looksLikeTuningTsv(text))
    return usageError("-o appends, but '{0}' is not a tuning file; name "
                      "another file",
                      path);
  return !text.empty() && !text.ends_with("\n");
}

Expected<TuningFileWriter> TuningFileWriter::open(const Arguments &args) {
  TuningFileWriter writer(args.value(OPT_output));
  WT_TRY(bool endsMidLine, checkExisting(writer.path));
  // A database that does not exist yet is only recognised once the file does.
  WT_CHECK(writer.write(""));
  WT_CHECK(checkOutputFile(args));
  std::string text = endsMidLine ? "\n" : "";
  llvm::raw_string_ostream os(text);
  writeTuningHeader(os);
  WT_CHECK(writer.write(text));
  return writer;
}

Error TuningFileWriter::append(const TuningRow &row) {
  std::string text;
  llvm::raw_string_ostream os(text);
  writeTuningRow(os, row);
  return write(text);
}

Error TuningFileWriter::write(StringRef text) const {
  if (path == "-") {
    llvm::outs() << text;
    return flushStandardOutput();
  }
  std::error_code code;
  llvm::raw_fd_ostream os(path, code, fs::OF_Append);
  if (!code) {
    os << text;
    os.close();
    code = os.error();
    os.clear_error();
  }
  return withContext("cannot write '" + path + "'",
                     llvm::errorCodeToError(code));
}

Error wavetune::refusePerfConfig(StringRef path, const Database &file,
                                 const Target &target,
                                 const GemmProblem &problem, Match ours) {
  WT_TRY(FoundForeign theirs,
         lookupForeign(file, Family::RocMlir, target, problem));
  WT_TRY(auto processors, file.processorsWith(Family::RocMlir, problem));
  bool haveOurs = ours <= Match::SameChip;
  if (!theirs.source && (haveOurs || processors.empty()))
    return Error::success();
  std::string message = llvm::formatv(
      "'{0}' holds a rocMLIR perfConfig ({1}), which wavetune cannot run; use "
      "'wavetune compare --baseline {0}' to set its time beside ours",
      path,
      theirs.source ? theirs.source->params
                    : "for " + llvm::join(processors, ", "));
  if (!haveOurs)
    return makeError("{0}", message);
  reportWarning(problem.key() + ": " + message + "; the wt1: row is timed");
  return Error::success();
}
