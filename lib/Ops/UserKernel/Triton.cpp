// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Triton.h"

#include "wavetune/Support/Embed.h"

#include "llvm/Support/Program.h"

using namespace wavetune;
namespace json = llvm::json;

static StringRef script();
WT_EMBED(script, tritonScript, SCRIPT)

CompilePool::Pending wavetune::askTriton(const SourceSpec &source,
                                         StringRef directory,
                                         const Target &target,
                                         CompilePool &pool,
                                         json::Object request) {
  request["processor"] = target.cpuName().str();
  llvm::ErrorOr<std::string> python =
      llvm::sys::findProgramByName(source.compiler);
  return pool.submit(sweepRequest(
      "triton", directory, target,
      {python ? *python : source.compiler, "-c", script().str(), source.file},
      llvm::formatv("{0}", json::Value(std::move(request)))));
}

Expected<json::Object> wavetune::tritonAnswer(const Message &reply) {
  WT_TRY(json::Value value, json::parse(reply.blobs.front()));
  json::Object *answer = value.getAsObject();
  if (!answer || answer->get("error"))
    return makeError("{0}", answer ? answer->getString("error").value_or("")
                                   : "no answer");
  return std::move(*answer);
}
