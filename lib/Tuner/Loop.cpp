// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "wavetune/Tuner/Loop.h"

#include <map>

using namespace wavetune;

/// How many of the fastest points are timed again before one wins.
constexpr size_t finalistCount = 4;
/// How many points each compiler is given ahead of the device.
constexpr size_t lookahead = 4;

namespace {
class Loop {
public:
  Loop(Tunable &tunable, Strategy &strategy, CompilePool &pool,
       const LoopOptions &options)
      : tunable(tunable), strategy(strategy), pool(pool), options(options) {}

  Expected<Tuned> run();

private:
  using Compiling = std::pair<size_t, CompilePool::Pending>;

  void recall();
  void note(const Result &result);
  std::vector<size_t> fastest(size_t count) const;

  Error search(size_t planned);
  void refill(std::deque<Compiling> &queue, size_t wanted);
  Expected<Outcome> attempt(size_t point, Build build);

  Expected<Tuned> chooseWinner();
  Error buildMissing(ArrayRef<size_t> points, std::vector<Result> &failed);
  Expected<std::vector<Result>> race(ArrayRef<size_t> points);

  Tunable &tunable;
  Strategy &strategy;
  CompilePool &pool;
  const LoopOptions &options;

  Tuned tuned;
  /// The time of each point that is known to work.
  std::map<size_t, double> times;
  /// The code of the points that may reach the final.
  std::map<size_t, Message> replies;
  std::string firstFailure;
};
} // namespace

static std::optional<double> timeOf(const Result &result) {
  if (!result.outcome.timing)
    return std::nullopt;
  return result.outcome.timing->microseconds;
}

void Loop::note(const Result &result) {
  if (std::optional<double> time = timeOf(result)) {
    times[result.point] = *time;
    return;
  }
  times.erase(result.point);
  if (firstFailure.empty())
    firstFailure = result.outcome.failure;
}

void Loop::recall() {
  for (const Result &result : tunable.history().results) {
    note(result);
    if (result.point >= tunable.spaceSize())
      continue;
    strategy.observe(result.point, timeOf(result));
    ++tuned.reused;
  }
}

std::vector<size_t> Loop::fastest(size_t count) const {
  std::vector<std::pair<size_t, double>> best(std::min(count, times.size()));
  std::partial_sort_copy(
      times.begin(), times.end(), best.begin(), best.end(),
      [](const auto &a, const auto &b) { return a.second < b.second; });
  auto points = llvm::make_first_range(best);
  return {points.begin(), points.end()};
}

/// A GPU is kept fed. A host takes turns with the compilers, a batch at a time.
void Loop::refill(std::deque<Compiling> &queue, size_t wanted) {
  if (tunable.runsOnHost() && !queue.empty())
    return;
  while (queue.size() < std::min(wanted, lookahead * pool.size())) {
    std::optional<size_t> point = strategy.propose();
    if (!point)
      break;
    queue.emplace_back(*point, pool.submit(tunable.buildRequest(*point)));
  }
  if (tunable.runsOnHost())
    for (const Compiling &compiling : queue)
      compiling.second.wait();
}

Expected<Outcome> Loop::attempt(size_t point, Build build) {
  if (!build.failure.empty())
    return Outcome{.failure = std::move(build.failure)};
  std::optional<double> toBeat;
  for (size_t best : fastest(1))
    toBeat = times[best];
  Built built{point, std::move(build.reply)};
  Expected<Outcome> outcome = tunable.measure(built, toBeat);
  replies[point] = std::move(built.reply);
  return outcome;
}

Error Loop::search(size_t planned) {
  std::deque<Compiling> queue;
  while (true) {
    if (options.onProgress)
      options.onProgress(tuned.trials, planned);
    refill(queue, planned - tuned.trials);
    if (queue.empty())
      return Error::success();
    Result result{.point = queue.front().first};
    WT_TRY(Build build, queue.front().second.get());
    queue.pop_front();
    WT_TRY(result.outcome, attempt(result.point, std::move(build)));
    WT_CHECK(tunable.store(result, std::nullopt));

    note(result);
    strategy.observe(result.point, timeOf(result));
    ++tuned.trials;
    tuned.failures += !result.outcome.timing;
    std::erase_if(replies, [best = fastest(finalistCount)](const auto &entry) {
      return !llvm::is_contained(best, entry.first);
    });
  }
}

Error Loop::buildMissing(ArrayRef<size_t> points, std::vector<Result> &failed) {
  std::vector<Compiling> queue;
  for (size_t point : points)
    if (!replies.contains(point))
      queue.emplace_back(point, pool.submit(tunable.buildRequest(point)));
  for (auto &[point, pending] : queue) {
    WT_TRY(Build build, pending.get());
    if (build.failure.empty())
      replies[point] = std::move(build.reply);
    else
      failed.push_back({point, {.failure = std::move(build.failure)}});
  }
  return Error::success();
}

Expected<std::vector<Result>> Loop::race(ArrayRef<size_t> points) {
  std::vector<Result> results;
  WT_CHECK(buildMissing(points, results));
  std::vector<Built> finalists;
  for (size_t point : points)
    if (auto node = replies.extract(point))
      finalists.push_back({point, std::move(node.mapped())});
  if (finalists.empty())
    return results;
  WT_TRY(std::vector<Outcome> outcomes, tunable.race(finalists));
  for (auto [built, outcome] : llvm::zip_equal(finalists, outcomes))
    results.push_back({built.point, std::move(outcome)});
  return results;
}

/// If every finalist fails, the next fastest points take their place.
Expected<Tuned> Loop::chooseWinner() {
  std::vector<size_t> points = fastest(finalistCount);
  std::optional<size_t> holder = tunable.history().winner;
  if (holder && !llvm::is_contained(points, *holder))
    points.push_back(*holder);

  for (; !points.empty(); points = fastest(finalistCount)) {
    WT_TRY(std::vector<Result> results, race(points));
    std::optional<size_t> winner;
    for (const Result &result : results) {
      note(result);
      const std::optional<Timing> &timing = result.outcome.timing;
      if (!timing ||
          (winner && timing->microseconds >= tuned.timing.microseconds))
        continue;
      winner = tuned.point = result.point;
      tuned.timing = *timing;
    }
    WT_CHECK(tunable.store(results, winner));
    if (winner)
      return tuned;
  }
  return makeError("every candidate failed; the first: {0}{1}", firstFailure,
                   tuned.reused ? " (--retune tries stored ones again)" : "");
}

Expected<Tuned> Loop::run() {
  if (!options.retune)
    recall();
  size_t wanted =
      std::min(tunable.spaceSize(), options.budget.value_or(SIZE_MAX));
  size_t planned = wanted - std::min(wanted, tuned.reused);

  const History &history = tunable.history();
  if (planned == 0 && history.winner && history.winningTime) {
    tuned.point = *history.winner;
    tuned.timing = *history.winningTime;
    return tuned;
  }
  WT_CHECK(tunable.prepare());
  WT_CHECK(search(planned));
  return chooseWinner();
}

Expected<Tuned> wavetune::tune(Tunable &tunable, Strategy &strategy,
                               CompilePool &pool, const LoopOptions &options) {
  return Loop(tunable, strategy, pool, options).run();
}
