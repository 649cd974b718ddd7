// The stopwatches here are scripted, and far slower than the calls to them.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "wavetune/Runtime/Timing.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <random>

using namespace wavetune;

namespace {

/// Times a kernel whose run number `n` takes `runTime(n)`.
Timing timeScript(const std::function<double(int)> &runTime,
                  std::optional<double> toBeat = std::nullopt) {
  int done = 0;
  auto stopwatch = [&](size_t, int runs) -> Expected<double> {
    double total = 0;
    while (runs-- > 0)
      total += runTime(done++);
    return total;
  };
  return llvm::cantFail(timeAlone(stopwatch, toBeat));
}

TEST(RuntimeTimingTest, IgnoresWarmUpAndOutliers) {
  Timing timing = timeScript([](int n) { return n % 5 == 0 ? 9000 : 2000; });
  EXPECT_EQ(timing.microseconds, 2000);
  EXPECT_EQ(timing.spread, 0);
}

TEST(RuntimeTimingTest, BatchesShortKernelsEvenAfterASlowStart) {
  int calls = 0;
  auto stopwatch = [&](size_t, int runs) -> Expected<double> {
    return (calls++ == 0 ? 1e4 : 5) + 10.0 * runs;
  };
  EXPECT_NEAR(llvm::cantFail(timeAlone(stopwatch, {})).microseconds, 10, 0.5);
}

TEST(RuntimeTimingTest, NoiseEarnsMoreSamplesUpToABound) {
  std::minstd_rand random;
  Timing noisy =
      timeScript([&](int) { return 4000 + double(random() % 2000); });
  EXPECT_GT(noisy.samples, timeScript([](int) { return 5000; }).samples);
  EXPECT_LT(noisy.samples, 40);
  EXPECT_NEAR(noisy.spread, 0.2, 0.1);
}

TEST(RuntimeTimingTest, OnlyAClearLoserStopsEarly) {
  EXPECT_EQ(timeScript([](int) { return 3000; }, 2000).samples, 2);
  EXPECT_GT(timeScript([](int) { return 2100; }, 2000).samples, 2);
}

TEST(RuntimeTimingTest, ACloserLossTakesMoreSamples) {
  EXPECT_EQ(timeScript([](int) { return 50000; }, 20000).samples, 1);
  EXPECT_EQ(timeScript([](int) { return 4600; }, 4000).samples, 5);
  EXPECT_EQ(timeScript([](int) { return 4200; }, 4000).samples, 8);
}

TEST(RuntimeTimingTest, DriftDoesNotDecideARace) {
  // The machine speeds up by more than the kernels differ.
  double slowdown = 1.5;
  auto stopwatch = [&](size_t kernel, int runs) -> Expected<double> {
    slowdown *= 0.998;
    return runs * slowdown * (5000 + 100 * double(kernel));
  };
  std::vector<Timing> timings = llvm::cantFail(timeInterleaved(stopwatch, 3));
  EXPECT_LT(timings[0].microseconds, timings[1].microseconds);
  EXPECT_LT(timings[1].microseconds, timings[2].microseconds);
}

TEST(RuntimeTimingTest, ABrokenTimerIsAnError) {
  for (double reading : {0.0, -1.0, double(NAN)}) {
    auto stopwatch = [&](size_t, int) -> Expected<double> { return reading; };
    EXPECT_THAT(llvm::toString(timeAlone(stopwatch, {}).takeError()),
                testing::HasSubstr("timer"));
  }
}

} // namespace
