// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "wavetune/Search/Replay.h"

#include "llvm/ADT/STLExtras.h"
#include "gtest/gtest.h"

#include <cmath>
#include <set>

using namespace wavetune;

TEST(InOrderStrategy, ProposesEachUnobservedPointOnce) {
  std::unique_ptr<Strategy> strategy = createInOrderStrategy(4);
  strategy->observe(0, 1.5);
  strategy->observe(2, std::nullopt);
  EXPECT_EQ(strategy->propose(), 1U);
  EXPECT_EQ(strategy->propose(), 3U);
  EXPECT_EQ(strategy->propose(), std::nullopt);
}

/// A bowl over `side` to the power of 4 points, of which those with the lowest
/// values of the last parameter fail. The best time is 1.
static PriorTrials makeBowl(int side) {
  PriorTrials space{{4}, {}};
  for (int i = 0; i < side * side * side * side; ++i) {
    double time = 1;
    int value = 0;
    for (int p = 0, rest = i; p < 4; ++p, rest /= side) {
      value = rest % side;
      space.points.values.push_back(10 * value + 10);
      time += 0.1 * std::pow(value - (p + 3) % side, 2);
    }
    space.times.push_back(value < side / 3 ? std::nullopt
                                           : std::optional(time));
  }
  return space;
}

static double bestTime(const PriorTrials &space, const GuidedOptions &options,
                       size_t batch = 1) {
  std::optional<size_t> best = replay(space, options, batch).best;
  return best ? timeOrFailed(space.times[*best]) : failedTime;
}

TEST(GuidedStrategy, FindsTheOptimumAloneAndInBatches) {
  PriorTrials space = makeBowl(9);
  for (uint64_t seed = 0; seed < 3; ++seed)
    for (size_t batch : {1, 6})
      EXPECT_LE(bestTime(space, {.seed = seed, .budget = 60}, batch), 1.1);
}

TEST(GuidedStrategy, LearnsToAvoidFailures) {
  PriorTrials space = makeBowl(9);
  std::vector<size_t> tried = replay(space, {.budget = 60}).tried;
  // Random trials would fail 20 times.
  EXPECT_LT(llvm::count_if(tried, [&](size_t i) { return !space.times[i]; }),
            14);
}

TEST(GuidedStrategy, ProposesEachUnobservedPointOnce) {
  PriorTrials space = makeBowl(4);
  std::unique_ptr<Strategy> strategy = createGuidedStrategy(space.points, {});
  std::set<size_t> seen = {7};
  strategy->observe(7, std::nullopt);
  while (std::optional<size_t> point = strategy->propose()) {
    EXPECT_TRUE(seen.insert(*point).second);
    if (seen.size() > 40)
      strategy->observe(*point, space.times[*point]);
  }
  EXPECT_EQ(seen.size(), space.times.size());
}

TEST(GuidedStrategy, TakesSpacesWithNothingToLearn) {
  EXPECT_EQ(createGuidedStrategy({}, {})->propose(), std::nullopt);
  PriorTrials same{{1, std::vector<double>(9, 4)},
                   std::vector<std::optional<double>>(9, 2.0)};
  EXPECT_EQ(replay(same, {.priors = {same}, .budget = 20}).tried.size(), 9U);
}

TEST(GuidedStrategy, FollowsTheSeedAndNotTheOrderOfRows) {
  PriorTrials space = makeBowl(6), reversed{{4}, {}};
  size_t last = space.times.size() - 1;
  for (size_t i = 0; i <= last; ++i) {
    llvm::append_range(reversed.points.values, space.points.row(last - i));
    reversed.times.push_back(space.times[last - i]);
  }
  std::vector<size_t> tried = replay(reversed, {.seed = 1, .budget = 25}).tried;
  for (size_t &row : tried)
    row = last - row;
  EXPECT_EQ(replay(space, {.seed = 1, .budget = 25}).tried, tried);
  EXPECT_NE(replay(space, {.seed = 2, .budget = 25}).tried, tried);
}

TEST(GuidedStrategy, StartsFromEstimatesAndRecoversFromWrongOnes) {
  PriorTrials space = makeBowl(9);
  GuidedOptions right{.budget = 1}, wrong{.budget = 60};
  for (std::optional<double> time : space.times) {
    right.estimates.push_back(time.value_or(100));
    wrong.estimates.push_back(1 / time.value_or(100));
  }
  EXPECT_EQ(bestTime(space, right), 1);
  EXPECT_LE(bestTime(space, wrong), 1.2);
}

TEST(GuidedStrategy, LearnsFromTrialsOutsideTheSpace) {
  PriorTrials space = makeBowl(9), nearby = space;
  for (double &value : nearby.points.values)
    value += 1;
  EXPECT_LE(bestTime(space, {.priors = {nearby}, .budget = 3}), 1.3);
}
