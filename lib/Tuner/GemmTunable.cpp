// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "wavetune/Tuner/GemmTunable.h"

#include "wavetune/Database/Clock.h"
#include "wavetune/Tuner/GemmBuild.h"

#include "llvm/Config/llvm-config.h"

#include <map>

using namespace wavetune;

static Outcome outcomeOf(const Trial &trial) {
  if (!trial.microseconds)
    return {.failure = trial.failure};
  return {.timing = Timing{.microseconds = *trial.microseconds,
                           .spread = trial.spread.value_or(0),
                           .coldCaches = trial.caches == Caches::Cold}};
}

Expected<GemmTunable> GemmTunable::create(const GemmProblem &problem,
                                          const Target &target, SpaceSize size,
                                          Runner &runner, TrialLog &log) {
  WT_CHECK(checkSupported(problem, target));
  WT_TRY(std::vector<GemmParams> space, enumerateSpace(problem, target, size));
  WT_TRY(std::vector<Trial> trials, log.trials(target, problem));
  GemmTunable tunable(problem, target, std::move(space), runner, log);
  tunable.recall(std::move(trials));
  return tunable;
}

std::optional<GemmParams> GemmTunable::validParams(const Trial &trial) const {
  std::optional<GemmParams> params = llvm::expectedToOptional(
      parseParams(trial.params, defaultParams(target)));
  if (!params || llvm::errorToBool(checkValid(problem, *params, target)))
    return std::nullopt;
  return params;
}

/// Whether measuring again would time the same code in the same way.
bool GemmTunable::isCurrent(const Trial &trial) const {
  return trial.generator == generatorVersion &&
         trial.compiler == LLVM_VERSION_STRING &&
         trial.runtime == runner.device().runtime &&
         (trial.microseconds || !trial.failure.empty());
}

void GemmTunable::recall(std::vector<Trial> trials) {
  // A winner is stored together with those that it beat, and sorts after them.
  llvm::sort(trials, [](const Trial &a, const Trial &b) {
    return std::tie(a.created, a.winner) < std::tie(b.created, b.winner);
  });
  std::map<GemmParams, size_t> positions;
  for (auto [point, params] : llvm::enumerate(points))
    positions.emplace(params, point);

  std::map<size_t, Outcome> latest;
  for (const Trial &trial : trials) {
    newest = trial.created;
    std::optional<GemmParams> params = validParams(trial);
    if (!params)
      continue;
    auto [position, isNew] = positions.emplace(*params, points.size());
    if (isNew)
      points.push_back(*params);
    size_t point = position->second;

    if (trial.winner)
      past.winner = point;
    if (trial.microseconds || point == past.winner)
      past.winningTime.reset();
    if (!isCurrent(trial))
      continue;
    latest[point] = outcomeOf(trial);
    if (trial.winner)
      past.winningTime = latest[point].timing;
  }
  for (auto &[point, outcome] : latest)
    past.results.push_back({point, std::move(outcome)});
}

Message GemmTunable::buildRequest(size_t point) const {
  return makeGemmRequest(problem, points[point], target);
}

Candidate GemmTunable::candidateOf(const Built &built) const {
  return candidateFrom(built.reply, problem, points[built.point], target);
}

Expected<Outcome>
GemmTunable::measure(const Built &built,
                     std::optional<double> toBeatMicroseconds) {
  if (int64_t spills = spillsOf(built.reply))
    return Outcome{.failure =
                       llvm::formatv("spills {0} registers to memory", spills)};
  return runner.measure(candidateOf(built), toBeatMicroseconds);
}

Expected<std::vector<Outcome>> GemmTunable::race(ArrayRef<Built> finalists) {
  std::vector<Candidate> candidates;
  for (const Built &built : finalists)
    candidates.push_back(candidateOf(built));
  return runner.race(candidates);
}

Error GemmTunable::store(ArrayRef<Result> results,
                         std::optional<size_t> winner) {
  // The latest winner counts, even if this clock is behind an earlier one.
  newest = std::max(newest + 1, microsecondsSince1970());
  std::vector<Trial> trials;
  for (const auto &[point, outcome] : results) {
    Trial &trial =
        trials.emplace_back(Trial{.target = target,
                                  .problem = problem,
                                  .params = toString(points[point]),
                                  .failure = outcome.failure,
                                  .winner = point == winner,
                                  .created = newest,
                                  .generator = generatorVersion,
                                  .compiler = LLVM_VERSION_STRING,
                                  .runtime = runner.device().runtime});
    if (!outcome.timing)
      continue;
    trial.microseconds = outcome.timing->microseconds;
    trial.spread = outcome.timing->spread;
    trial.caches = outcome.timing->coldCaches ? Caches::Cold : Caches::Warm;
  }
  return log.add(trials);
}
