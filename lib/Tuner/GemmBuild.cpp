// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "wavetune/Tuner/GemmBuild.h"

#include "wavetune/Codegen/CodeObject.h"
#include "wavetune/Codegen/Compile.h"
#include "wavetune/Formats/GemmConfig.h"

using namespace wavetune;

Message wavetune::makeGemmRequest(const GemmProblem &problem,
                                  const GemmParams &params,
                                  const Target &target) {
  return {.fields = llvm::json::Object{{"problem", problem.key()},
                                       {"params", toString(params)},
                                       {"target", target.str()},
                                       {"num_cu", target.numCu()},
                                       {"num_xcd", target.numXcd()}}};
}

static Expected<Target> targetOf(const llvm::json::Object &fields) {
  WT_TRY(Target target, Target::parse(fields.getString("target").value_or("")));
  if (target.isHost())
    return target;
  return target.withCounts(fields.getInteger("num_cu"),
                           fields.getInteger("num_xcd"));
}

static Expected<int64_t> countSpills(StringRef code, const Target &target) {
  int64_t spills = 0;
  if (!target.processor())
    return spills;
  WT_TRY(std::vector<KernelFacts> kernels,
         readKernelFacts(code, *target.processor()));
  for (const KernelFacts &kernel : kernels)
    spills += kernel.spills;
  return spills;
}

Expected<Message> wavetune::answerGemmRequest(const Message &request) {
  const llvm::json::Object &fields = request.fields;
  WT_TRY(Target target, targetOf(fields));
  WT_TRY(GemmProblem problem,
         parseProblemKey(fields.getString("problem").value_or("")));
  WT_TRY(GemmParams params, parseParams(fields.getString("params").value_or(""),
                                        defaultParams(target)));
  WT_TRY(std::string code, compileGemm(problem, params, target, Emit::Binary));
  WT_TRY(int64_t spills, countSpills(code, target));
  return Message{.fields = llvm::json::Object{{"spills", spills}},
                 .blobs = {std::move(code)}};
}

Candidate wavetune::candidateFrom(const Message &reply,
                                  const GemmProblem &problem,
                                  const GemmParams &params,
                                  const Target &target) {
  return {reply.blobs.front(), planGemm(problem, params, target)};
}

int64_t wavetune::spillsOf(const Message &reply) {
  return reply.fields.getInteger("spills").value_or(0);
}
