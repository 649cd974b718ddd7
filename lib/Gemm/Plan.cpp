// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "wavetune/Gemm/Plan.h"

#include "wavetune/Gemm/AmdShape.h"
#include "wavetune/Gemm/HostShape.h"

using namespace wavetune;

GemmPlan wavetune::planGemm(const GemmProblem &problem,
                            const GemmParams &params, const Target &target) {
  std::string symbol = problem.symbol();
  if (const auto *host = std::get_if<HostParams>(&params))
    return {{{symbol}},
            HostShape(problem, *host, *target.hostIsa()).workspaceBytes()};

  AmdShape shape(problem, std::get<AmdParams>(params), *target.processor());
  int splits = shape.params.splitK;
  Launch main = {symbol,
                 {uint32_t(shape.tiles()), uint32_t(splits), 1},
                 {uint32_t(shape.threads), 1, 1}};
  if (splits == 1)
    return {{main}, 0};

  main.symbol += "_partial";
  int64_t elements = problem.batch * problem.m * problem.n;
  int64_t blocks = llvm::divideCeilSigned(
      elements, shape.reduceElements() * AmdShape::reduceThreads);
  Launch reduce = {symbol + "_reduce",
                   {uint32_t(blocks), 1, 1},
                   {AmdShape::reduceThreads, 1, 1}};
  return {{main, reduce}, splits * elements * byteSize(shape.storedType())};
}
