// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "wavetune/Report/Gain.h"

#include "wavetune/Database/Standing.h"
#include "wavetune/Ops/Gemm/Space.h"
#include "wavetune/Report/Comparison.h"

using namespace wavetune;

std::string wavetune::untunedParams(const Trial &entry) {
  auto params = llvm::expectedToOptional(
      heuristicParams(*asGemm(entry.problem), entry.target));
  return params ? toString(*params) : "";
}

bool wavetune::isTakenAlike(const Trial &trial, const Trial &entry) {
  return trial.origin == entry.origin && trial.runtime == entry.runtime &&
         trial.generator == entry.generator &&
         (!trial.microseconds || trial.caches == entry.caches);
}

std::optional<double> wavetune::gainOverUntuned(const Trial &entry,
                                                ArrayRef<Trial> trials) {
  if (!entry.microseconds ||
      (!entry.winner && entry.origin == Origin::Measured) ||
      isNoisy(entry.spread.value_or(0)))
    return std::nullopt;
  std::string params = untunedParams(entry);
  if (entry.params == params)
    return 1;
  const Trial *untuned = nullptr;
  for (const Trial &trial : trials)
    if (trial.params == params && isTakenAlike(trial, entry))
      untuned = &trial;
  if (!untuned || !untuned->microseconds)
    return std::nullopt;
  Comparison both = {
      *asGemm(entry.problem), figureOf(entry), figureOf(*untuned), {}};
  return both.isFaster() || both.isSlower() ? both.speedup() : 1;
}
