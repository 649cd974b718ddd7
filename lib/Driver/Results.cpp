// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "wavetune/Driver/Results.h"

#include "wavetune/Database/TextFormat.h"
#include "wavetune/Support/Files.h"

#include "llvm/Support/WithColor.h"

using namespace wavetune;

namespace json = llvm::json;

json::Value wavetune::textField(StringRef text) {
  return json::isUTF8(text) ? text.str() : json::fixUTF8(text);
}

Error wavetune::checkNotDatabase(StringRef path) {
  if (isSqliteFile(path))
    return usageError("'{0}' is a database, and would be overwritten; name "
                      "another file, or remove it first",
                      path);
  return Error::success();
}

Error wavetune::writeFile(StringRef path, StringRef content) {
  WT_CHECK(checkNotDatabase(path));
  return withContext("cannot write", replaceFile(path, content));
}

Error wavetune::writeFile(StringRef path, WriteContent write) {
  WT_CHECK(checkNotDatabase(path));
  std::optional<Error> own;
  Error error = replaceFile(path, [&](llvm::raw_ostream &os) -> Error {
    if (Error failure = write(os))
      own = std::move(failure);
    return own ? makeError("unfinished") : Error::success();
  });
  if (!own)
    return withContext("cannot write", std::move(error));
  consumeError(std::move(error));
  return std::move(*own);
}

std::string Failures::add(StringRef subject, Error error) {
  ++count;
  std::string reason = toString(std::move(error));
  reportError(makeError("{0}: {1}", subject, reason));
  return reason;
}

Error Failures::summarize(size_t total) const {
  if (count == 0)
    return Error::success();
  return makeError("{0} of {1} problem{2} failed", count, total,
                   total == 1 ? "" : "s");
}

double wavetune::teraflops(const GemmProblem &problem, const Timing &timing) {
  return problem.flops() / timing.microseconds * 1e-6;
}

void wavetune::addTiming(Row &row, const GemmProblem &problem,
                         const Timing &timing) {
  row["tflops"] = teraflops(problem, timing);
  row["us"] = timing.microseconds;
  row["spread"] = timing.spread;
}
