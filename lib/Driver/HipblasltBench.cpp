// Takes a baseline by running `hipblaslt-bench`.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "wavetune/Driver/Compare.h"
#include "wavetune/Driver/Testbed.h"

#include "wavetune/Formats/BlasCall.h"
#include "wavetune/Runtime/DeviceLock.h"
#include "wavetune/Support/Program.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/Program.h"

#include <set>

using namespace wavetune;
using Words = std::vector<std::string>;

constexpr StringRef toolName = "hipblaslt-bench";
constexpr unsigned secondsPerProblem = 600;

static Expected<std::string> findTool() {
  std::string rocm =
      llvm::sys::Process::GetEnv("ROCM_PATH").value_or("/opt/rocm") + "/bin";
  llvm::ErrorOr<std::string> path = llvm::sys::findProgramByName(toolName);
  if (!path)
    path = llvm::sys::findProgramByName(toolName, {rocm});
  if (path)
    return *path;
  return makeError("--run needs {0}, which is neither on PATH nor in '{1}'; "
                   "install hipBLASLt's clients, or give its log to --baseline",
                   toolName, rocm);
}

static Expected<unsigned> readOrdinal(StringRef device) {
  StringRef rest = device;
  unsigned ordinal = 0;
  if (device == "auto" || device == "hip" ||
      (rest.consume_front("hip:") && !rest.getAsInteger(10, ordinal)))
    return ordinal;
  return usageError("--run needs --device hip or hip:N, not '{0}'", device);
}

/// The name of the GPU's lock. The tool may find a runtime where we find none.
static std::string findDeviceId(StringRef device) {
  Expected<std::unique_ptr<Runner>> runner = startRunner(device);
  if (runner)
    return (*runner)->device().id;
  reportWarning("other wavetune processes may use the GPU at the same time: " +
                toString(runner.takeError()));
  return "gpu";
}

/// The tool makes no more copies of the buffers than it has iterations, so a
/// small problem needs many to leave the caches.
static int64_t iterationsFor(const GemmProblem &problem) {
  int64_t bytes = problem.aBytes() + problem.bBytes() + problem.cBytes();
  return std::clamp<int64_t>(llvm::divideCeilSigned(rotationBytes, bytes), 50,
                             100000);
}

static Words commandFor(StringRef tool, unsigned ordinal,
                        const GemmProblem &problem, Fp8Kind fp8) {
  BlasCall call = toBlasCall(problem, fp8);
  std::string iterations = llvm::itostr(iterationsFor(problem));
  std::pair<const char *, std::string> flags[] = {
      {"-m", llvm::itostr(call.m)},
      {"-n", llvm::itostr(call.n)},
      {"-k", llvm::itostr(call.k)},
      {"--batch_count", llvm::itostr(call.batch)},
      {"--transA", call.transA ? "T" : "N"},
      {"--transB", call.transB ? "T" : "N"},
      {"--a_type", call.aType},
      {"--b_type", call.bType},
      {"--c_type", call.dType},
      {"--d_type", call.dType},
      {"--compute_type", call.computeType},
      {"--alpha", llvm::itostr(int(call.alpha))},
      {"--beta", llvm::itostr(int(call.beta))},
      {"--rotating", llvm::itostr(rotationBytes >> 20)},
      {"--cold_iters", iterations},
      {"--iters", iterations},
      {"--device", llvm::utostr(ordinal)}};
  Words words = {tool.str()};
  for (const auto &[flag, value] : flags)
    llvm::append_values(words, flag, value);
  words.emplace_back("--use_gpu_timer");
  if (problem.isPlain())
    return words;
  for (auto [flag, value] :
       {std::pair("--lda", call.lda), std::pair("--ldb", call.ldb),
        std::pair("--ldc", call.ldc), std::pair("--ldd", call.ldd),
        std::pair("--stride_a", call.strideA),
        std::pair("--stride_b", call.strideB),
        std::pair("--stride_c", call.strideC),
        std::pair("--stride_d", call.strideD)})
    llvm::append_values(words, flag, llvm::itostr(value.value_or(0)));
  words.emplace_back("--any_stride");
  for (auto [flag, scale] :
       {std::pair("--scaleA", call.scaleA), std::pair("--scaleB", call.scaleB)})
    if (scale != Scale::None)
      llvm::append_values(words, flag,
                          scale == Scale::Tensor ? "1"
                          : scale == Scale::Mx32 ? "3"
                                                 : "2");
  return words;
}

/// Why `command` gave nothing, with the end of what it wrote to `log`.
static Error explain(const Words &command, StringRef what, StringRef log) {
  auto printed = llvm::MemoryBuffer::getFile(log);
  return makeError(
      "{0} {1}\n  {2}\n{3}", toolName, what, llvm::join(command, " "),
      printed ? (*printed)->getBuffer().trim().take_back(1000) : "");
}

static Expected<std::vector<Figure>> runOnce(const Words &command,
                                             const GemmProblem &problem) {
  if (problem.hasEpilogue())
    return makeError("{0} is run only for GEMMs without a bias or an "
                     "activation; leave out -bias and -activation",
                     toolName);
  if (problem.scaleA == Scale::Block128 ||
      llvm::expectedToOptional(toProblem(toBlasCall(problem))) != problem)
    return makeError(
        "{0} has no ranges, groups, shuffled operands or scales of 128; give a "
        "fixed M, or compare with a table of AITER's",
        toolName);
  TemporaryFile file;
  WT_CHECK(file.create());
  StringRef log = file.path;
  if (Error error = runProgram(command, file, "", secondsPerProblem))
    return explain(command, toString(std::move(error)), log);
  Expected<Baseline> result = readBaseline(log);
  if (!result)
    return explain(
        command, "gave no result (" + toString(result.takeError()) + ")", log);
  llvm::erase_if(result->figures, [&](const Figure &figure) {
    return figure.problem != problem;
  });
  if (result->figures.empty())
    return explain(command, "gave no time for this problem", log);
  return std::move(result->figures);
}

/// Up to ROCm 6.3 the tool knows only `f8_r`, by which it means FNUZ.
static Expected<std::vector<Figure>> runWithItsTypes(StringRef tool,
                                                     unsigned ordinal,
                                                     const GemmProblem &problem,
                                                     Fp8Kind fp8) {
  auto figures = runOnce(commandFor(tool, ordinal, problem, fp8), problem);
  if (figures || fp8 != Fp8Kind::Fnuz || !problem.hasFloat8())
    return figures;
  std::string failure = toString(figures.takeError());
  if (!StringRef(failure).contains_insensitive("invalid value for --"))
    return makeError("{0}", failure);
  return runOnce(commandFor(tool, ordinal, problem, Fp8Kind::None), problem);
}

static Expected<Baseline> runAll(StringRef device,
                                 ArrayRef<GemmProblem> problems, Fp8Kind fp8,
                                 Failures &failures) {
  WT_TRY(unsigned ordinal, readOrdinal(device));
  WT_TRY(std::string tool, findTool());
  std::string deviceId = findDeviceId(device);
  Baseline baseline;
  for (auto [index, problem] : llvm::enumerate(problems)) {
    llvm::errs() << llvm::formatv("[{0}/{1}] {2}: {3}\n", index + 1,
                                  problems.size(), toolName, problem.key());
    WT_TRY(DeviceLock lock, DeviceLock::acquire(deviceId));
    Expected<std::vector<Figure>> figures =
        runWithItsTypes(tool, ordinal, problem, fp8);
    if (!figures) {
      failures.add(problem.key(), figures.takeError());
      continue;
    }
    for (Figure &figure : *figures) {
      figure.source = tool;
      // Older releases rotate, but print no column that says so.
      if (figure.caches == Caches::Unknown)
        figure.caches = Caches::Cold;
      baseline.figures.push_back(std::move(figure));
    }
  }
  return baseline;
}

Expected<Baseline> wavetune::measureBaseline(StringRef device,
                                             const Database &database,
                                             ComparisonScope &scope,
                                             Failures &failures) {
  WT_TRY(std::vector<Trial> entries, gemmEntries(database));
  llvm::erase_if(entries, [&](const Trial &entry) {
    return entry.family != Family::Wavetune || !entry.microseconds ||
           entry.target.isHost() ||
           (scope.target &&
            relate(*scope.target, entry.target) > Relation::Compatible);
  });
  std::set<GemmProblem> tuned;
  Fp8Kind fp8 = scope.target ? scope.target->fp8() : Fp8Kind::None;
  for (const Trial &entry : entries) {
    tuned.insert(*asGemm(entry.problem));
    if (fp8 == Fp8Kind::None)
      fp8 = entry.target.fp8();
  }
  if (scope.problems.empty())
    scope.problems.assign(tuned.begin(), tuned.end());
  if (scope.problems.empty())
    return makeError("the database has no time from a GPU; run 'wavetune "
                     "tune' first, or name problems with -c");
  return runAll(device, scope.problems, fp8, failures);
}
