// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "wavetune/Search/Guard.h"

#include <cmath>
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <random>

using namespace wavetune;
using testing::HasSubstr;

namespace {

/// Simulated costs: a factor for each candidate and workload, times noise.
struct Simulation {
  std::vector<std::vector<double>> factors;
  GuardOptions options = {};
  double noise = 0.03;
  /// The share of samples that take half as long again.
  double interrupted = 0;
  /// The deviation of a random walk's step.
  double drift = 0;
  /// The clock's resolution, on a cost of 100.
  double tick = 0;
  int samples = 0, switches = 0;

  GuardResult run(unsigned seed) {
    std::mt19937_64 random(seed);
    std::normal_distribution<double> normal;
    std::vector<std::string> names = {"large", "small", "tiny"};
    names.resize(factors.front().size());
    double level = 100;
    size_t last = 0;
    return cantFail(
        chooseGuarded(factors.size(), names, options, [&](size_t c, size_t w) {
          ++samples;
          switches += std::exchange(last, c) != c;
          level *= std::exp(drift * normal(random));
          double cost = level * factors[c][w] * (1 + noise * normal(random));
          if (std::bernoulli_distribution(interrupted)(random))
            cost *= 1.5;
          return Sample{tick > 0 ? std::round(cost / tick) * tick : cost, ""};
        }));
  }

  static constexpr int runs = 1000;
  /// The percentage of runs that choose `candidate`.
  double chooses(size_t candidate) {
    int count = 0;
    for (int seed = 0; seed < runs; ++seed)
      count += run(seed).chosen == candidate;
    return 100.0 * count / runs;
  }
};

} // namespace

static Simulation equals(size_t candidates, size_t workloads) {
  return {{candidates, std::vector<double>(workloads, 1)}};
}

static Simulation withGain(Simulation simulation) {
  llvm::fill(simulation.factors.back(), 1 / 1.05);
  return simulation;
}

TEST(Guard, FindsFivePercentAndInventsNone) {
  for (size_t candidates : {2, 5, 12, 37})
    for (size_t workloads : {1, 3}) {
      SCOPED_TRACE(testing::Message() << candidates << " x " << workloads);
      Simulation none = equals(candidates, workloads);
      EXPECT_GE(withGain(none).chooses(candidates - 1), 97);
      EXPECT_GE(none.chooses(0), 97);
    }
}

TEST(Guard, IsFrugal) {
  Simulation none = equals(6, 1);
  none.options.maxRounds = 30;
  Simulation gain = withGain(none);
  EXPECT_GE(gain.chooses(5), 95);
  EXPECT_GE(none.chooses(0), 95);
  for (const Simulation &simulation : {gain, none}) {
    EXPECT_LT(simulation.samples / Simulation::runs, 80);
    EXPECT_LT(simulation.switches / Simulation::runs, 40);
  }
}

TEST(Guard, WithstandsUnkindClocks) {
  for (auto [field, value] : {std::pair(&Simulation::interrupted, 0.03),
                              std::pair(&Simulation::drift, 0.003),
                              std::pair(&Simulation::tick, 5.0)}) {
    SCOPED_TRACE(value);
    Simulation none = equals(8, 1);
    none.*field = value;
    EXPECT_GE(withGain(none).chooses(7), 95);
    EXPECT_GE(none.chooses(0), 95);
  }
}

TEST(Guard, TakesNoDriftForAGain) {
  Simulation none = equals(8, 2);
  none.drift = 0.03;
  EXPECT_GE(none.chooses(0), 95);
}

TEST(Guard, PrefersASmallerGainThatHarmsNoWorkload) {
  Simulation simulation{{{1, 1}, {0.8, 1.03}, {0.95, 0.95}, {1, 1}}};
  EXPECT_GE(simulation.chooses(2), 97);
  EXPECT_LE(simulation.chooses(1), 0.5);
}

TEST(Guard, AcceptsAGainThatLeavesAWorkloadAsItWas) {
  EXPECT_GE((Simulation{{{1, 1}, {1 / 1.05, 1}, {1, 1}}}.chooses(1)), 90);
}

TEST(Guard, ReportsEveryCandidate) {
  Simulation simulation{{{1, 1}, {0.5, 1.031}, {0.8, 1.005}, {0.9, 1}}};
  simulation.noise = 0;
  GuardResult result = simulation.run(0);
  EXPECT_EQ(result.chosen, 2u);
  EXPECT_EQ(result.candidates[1].refusal, "slows 'small' by 3.1%");
  EXPECT_EQ(result.candidates[2].refusal, "");
  EXPECT_EQ(result.candidates[3].refusal, "another value did better");
  const WorkloadResult &large = result.candidates[2].workloads[0];
  EXPECT_DOUBLE_EQ(large.cost.value_or(0), 80);
  EXPECT_DOUBLE_EQ(large.speedup.value_or(0), 1.25);
  EXPECT_EQ(large.samples, 6);
  EXPECT_DOUBLE_EQ(result.candidates[2].speedup.value_or(0),
                   std::sqrt(1.25 / 1.005));

  simulation.options.tolerance = 0.04;
  EXPECT_EQ(simulation.run(0).chosen, 1u);
}

TEST(Guard, SaysWhenTooFewRoundsLeaveHarmOpen) {
  Simulation simulation{{{1, 1}, {0.5, 1.01}}};
  simulation.options.maxRounds = 10;
  GuardResult result = simulation.run(1);
  EXPECT_THAT(result.candidates[1].refusal, HasSubstr("may slow 'small' by"));
  EXPECT_EQ(result.candidates[1].workloads[1].samples, 10);
}

TEST(Guard, TimesALoneBaseline) {
  GuardResult result = equals(1, 1).run(0);
  EXPECT_EQ(result.chosen, 0u);
  EXPECT_NEAR(result.candidates[0].workloads[0].cost.value_or(0), 100, 10);
}

TEST(Guard, GoesOnWhenTheFavouriteFails) {
  for (int good : {0, 1, 3}) {
    int taken = 0;
    GuardResult result =
        cantFail(chooseGuarded(3, {"w"}, {}, [&](size_t c, size_t) {
          return Sample{10.0 - static_cast<double>(c),
                        c == 2 && taken++ == good ? "it hangs" : ""};
        }));
    EXPECT_EQ(result.chosen, 1u);
    EXPECT_EQ(result.candidates[2].refusal, "fails on 'w': it hangs");
    EXPECT_EQ(taken, good + 1);
  }
}

TEST(Guard, StopsWhenTheBaselineFails) {
  auto zero = [](size_t, size_t) { return Sample{0, ""}; };
  EXPECT_THAT(toString(chooseGuarded(2, {"w"}, {}, zero).takeError()),
              HasSubstr("the untuned kernel fails on 'w': its cost, 0"));
}
