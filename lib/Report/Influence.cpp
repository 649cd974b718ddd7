// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "wavetune/Report/Influence.h"

#include <cmath>

using namespace wavetune;

std::vector<const KernelEntry *>
wavetune::trialsBehind(const KernelEntry &entry, ArrayRef<KernelEntry> all) {
  std::vector<const KernelEntry *> trials;
  std::optional<StringRef> context;
  for (const KernelEntry &each : llvm::reverse(all)) {
    if (entry.parameters.empty() || !each.trial ||
        each.kernel != entry.kernel || each.target != entry.target ||
        each.created > entry.created)
      continue;
    context = context.value_or(each.trial->context);
    if (context == each.trial->context)
      trials.push_back(&each);
  }
  return trials;
}

std::vector<Influence>
wavetune::influencesIn(ArrayRef<const KernelEntry *> trials) {
  struct Effect {
    double size = 0;
    std::vector<size_t> trials;
  };
  std::map<StringRef, std::map<StringRef, Effect>> effects;
  std::vector<double> residuals;
  for (const KernelEntry *each : trials) {
    if (!each->trial || !each->trial->cost)
      continue;
    for (const auto &[name, value] : each->parameters)
      effects[name][value].trials.push_back(residuals.size());
    residuals.push_back(std::log(*each->trial->cost));
  }
  double mean = llvm::sum_of(residuals) / double(residuals.size());
  for (double &residual : residuals)
    residual -= mean;
  // Backfitting. A value with few trials is drawn a little towards no effect.
  constexpr int rounds = 50;
  constexpr double doubt = 0.25;
  for (int round = 0; round < rounds; ++round) {
    for (auto &values : llvm::make_second_range(effects)) {
      for (Effect &effect : llvm::make_second_range(values)) {
        double step = -doubt * effect.size;
        for (size_t trial : effect.trials)
          step += residuals[trial];
        step /= double(effect.trials.size()) + doubt;
        effect.size += step;
        for (size_t trial : effect.trials)
          residuals[trial] -= step;
      }
    }
  }
  std::vector<Influence> influences;
  for (const auto &[name, values] : effects) {
    auto [best, worst] = std::ranges::minmax_element(
        values, {}, [](const auto &each) { return each.second.size; });
    if (values.size() > 1)
      influences.push_back({name.str(), best->first.str(),
                            std::exp(worst->second.size - best->second.size)});
  }
  std::ranges::sort(influences, std::greater(), &Influence::factor);
  return influences;
}
