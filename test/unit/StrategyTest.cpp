// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "wavetune/Search/Strategy.h"

#include "gtest/gtest.h"

using namespace wavetune;

TEST(InOrderStrategy, ProposesEachUnobservedPointOnce) {
  std::unique_ptr<Strategy> strategy = createInOrderStrategy(4);
  strategy->observe(0, 1.5);
  strategy->observe(2, std::nullopt);
  EXPECT_EQ(strategy->propose(), 1U);
  EXPECT_EQ(strategy->propose(), 3U);
  EXPECT_EQ(strategy->propose(), std::nullopt);
}
