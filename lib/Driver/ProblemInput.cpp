// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "wavetune/Driver/ProblemInput.h"

#include "wavetune/Formats/ProblemFile.h"
#include "wavetune/Ops/Gemm/Linalg/MlirGemms.h"
#include "wavetune/Support/Lines.h"

#include "llvm/Support/MemoryBuffer.h"

using namespace wavetune;

namespace fs = llvm::sys::fs;

static Expected<std::vector<GemmProblem>> readLine(StringRef line,
                                                   const ProblemInput &input) {
  Expected<std::vector<GemmProblem>> problems =
      parseConfigLine(line, input.types, StringRef(input.defaults));
  if (!problems)
    return asUsageError(withContext("--config", problems.takeError()));
  if (problems->empty())
    return usageError("--config holds no GEMM; give one such as "
                      "\"-t f32 -m 64 -n 64 -k 64\"");
  return problems;
}

/// A pipe can be read only once, and its format is not known until then.
static Expected<std::unique_ptr<llvm::MemoryBuffer>> load(StringRef path) {
  if (path != "-" && fs::is_regular_file(path)) {
    auto buffer = llvm::MemoryBuffer::getFile(path);
    if (!buffer)
      return makeError("cannot read '{0}': {1}", path,
                       buffer.getError().message());
    return std::move(*buffer);
  }
  std::string text;
  WT_CHECK(forEachLine(path, [&](StringRef line) -> Error {
    constexpr size_t maxPipeBytes = size_t(1) << 27;
    if (text.size() + line.size() >= maxPipeBytes)
      return makeError("a pipe may give at most {0} bytes; save it to a file",
                       maxPipeBytes);
    text.append(line).push_back('\n');
    return Error::success();
  }));
  return llvm::MemoryBuffer::getMemBufferCopy(text);
}

static Expected<ProblemList> readMlir(const ProblemInput &input, StringRef path,
                                      StringRef contents) {

  WT_TRY(MlirGemms gemms,
         readMlirGemms(path, contents,
                       llvm::to_vector_of<StringRef>(input.dims), input.fuse));
  for (const std::string &cause : gemms.leftOut)
    reportWarning(cause);
  if (gemms.list.problems.empty())
    return makeError("'{0}' holds no GEMM that can be taken over", path);
  if (!gemms.whyUnfused.empty())
    reportWarning(gemms.whyUnfused +
                  "; so each GEMM is read alone, as adding to its C and with "
                  "no epilogue; print the file with --mlir-print-op-generic");
  return std::move(gemms.list);
}

static Expected<ProblemList> readFile(const ProblemInput &input, StringRef path,
                                      bool &sawMlir) {
  WT_TRY(std::unique_ptr<llvm::MemoryBuffer> buffer, load(path));
  if (looksLikeMlir(path, buffer->getBuffer())) {
    sawMlir = true;
    if (!input.defaults.empty())
      reportWarning("--defaults has no effect on '" + displayName(path) +
                    "', whose ops leave nothing unsaid");
    return readMlir(input, displayName(path), buffer->getBuffer());
  }
  return readProblemFile(
      path, buffer->getBuffer(),
      {.types = input.types,
       .skipBadRows = input.skipBadRows,
       .warn = [](StringRef message) { reportWarning(message); },
       .defaults = input.defaults});
}

Expected<ProblemList> wavetune::readProblems(const ProblemInput &input) {
  ProblemList list;
  bool sawMlir = false;
  for (const std::string &path : input.files) {
    WT_TRY(ProblemList more, readFile(input, path, sawMlir));
    list.append(std::move(more));
  }
  for (const std::string &line : input.lines) {
    WT_TRY(std::vector<GemmProblem> more, readLine(line, input));
    WT_TRY(int64_t calls, callsOfLine(line));
    for (const GemmProblem &problem : more)
      list.add(problem, {.place = "--config", .calls = double(calls)});
  }
  if (!input.dims.empty() && !sawMlir)
    reportWarning("--dim has no effect, since -c names no MLIR file");
  return list;
}
