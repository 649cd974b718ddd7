// Host kernels give exact results for any problem and any valid parameters.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "wavetune/Codegen/Compile.h"
#include "wavetune/Gemm/Space.h"
#include "wavetune/Runtime/Runner.h"

#include <gtest/gtest.h>

#include <random>

using namespace wavetune;
using llvm::cantFail;

TEST(HostKernel, RandomProblemsAndParametersAreExact) {
  std::mt19937 random(1); // NOLINT(bugprone-random-generator-seed)
  auto upTo = [&](int most) { return int(random() % most) + 1; };
  auto size = [&] {
    return upTo(4) == 1 ? upTo(3) : upTo(4) == 1 ? 16 * upTo(6) : upTo(100);
  };
  auto flip = [&] { return upTo(2) == 1; };
  auto runner = cantFail(Runner::start(WAVETUNE_RUNNER, "host"));

  for (int done = 0; done < 90;) {
    Target target = cantFail(Target::parse(
        "host:" + allHostIsas()[random() % allHostIsas().size()].name.str()));
    GemmProblem problem = {.batch = upTo(2),
                           .m = size(),
                           .n = size(),
                           .k = size(),
                           .transA = flip(),
                           .transB = flip(),
                           .accumulate = flip()};
    bool dots = upTo(2) == 1;
    HostParams params = {dots ? VectorAxis::K : VectorAxis::N,
                         upTo(8),
                         upTo(4),
                         size(),
                         size(),
                         !dots && flip(),
                         !dots && flip(),
                         upTo(4),
                         flip()};
    if (errorToBool(checkRunsOnThisHost(target)) ||
        errorToBool(checkValid(problem, params, target)))
      continue;
    ++done;
    cantFail(runner->prepare(problem));
    Candidate candidate = {
        cantFail(compileGemm(problem, params, target, Emit::Binary)),
        planGemm(problem, params, target)};
    EXPECT_EQ(cantFail(runner->measure(candidate, 1e-6)).failure, "")
        << problem.key() << ' ' << toString(params) << ' ' << target.str();
  }
}
