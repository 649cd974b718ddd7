// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "wavetune/Report/ShortNames.h"

#include "wavetune/Ops/Gemm/Config.h"
#include "wavetune/Ops/Gemm/Params.h"

#include "llvm/ADT/StringExtras.h"

using namespace wavetune;

std::string wavetune::shortName(const GemmProblem &problem) {
  std::string name = problem.inputTypes();
  if (problem.cType != problem.aType)
    name += llvm::formatv("→{0}", toString(problem.cType));
  std::string sizes =
      llvm::formatv("{0}×{1}×{2}", problem.rowsText(), problem.n, problem.k);
  if (problem.batch > 1)
    sizes = llvm::formatv("{0}×({1})", problem.batch, sizes).str();
  if (problem.accumulate)
    sizes += " +C";
  if (problem.bias)
    sizes += " +bias";
  if (problem.activation != Activation::None)
    sizes += llvm::formatv(" +{0}", toString(problem.activation));
  for (const auto &[flag, value, tag] : problem.options())
    if (!tag.empty() &&
        !llvm::is_contained({"-accumulate", "-bias", "-activation"}, flag))
      sizes += " " + flag.drop_front().str() +
               (value == "true" || value == "any" ? "" : "=" + value);
  return llvm::formatv("{0} {1}{2} {3}", name, problem.transA ? "T" : "N",
                       problem.transB ? "T" : "N", sizes);
}

std::string wavetune::shortProblem(StringRef key) {
  std::optional<GemmProblem> problem =
      llvm::expectedToOptional(parseGemmKey(key));
  return problem ? shortName(*problem) : key.str();
}

std::string wavetune::shortParams(StringRef text) {
  if (!text.starts_with(ownParamsPrefix))
    return text.str();
  for (Params usual :
       {Params(GemmParams(AmdParams())), Params(GemmParams(HostParams()))}) {
    std::optional<Params> params =
        llvm::expectedToOptional(parseParams(text, usual));
    if (!params)
      continue;
    std::vector<std::string> tile;
    std::string rest;
    for (auto [spec, value, other] :
         llvm::zip_equal(params->specs, params->values, usual.values)) {
      if (spec.name.starts_with("tile_") || spec.name == "rows" ||
          spec.name == "vectors")
        tile.push_back(std::to_string(value));
      else if (value != other)
        rest += " " + spec.name.str() + "=" +
                (spec.labels.empty() ? std::to_string(value)
                                     : spec.labels[value].str());
    }
    return llvm::join(tile, "×") + rest;
  }
  return text.str();
}
