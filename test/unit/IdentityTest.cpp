// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "wavetune/Target/Identity.h"

#include "wavetune/Target/Chip.h"

#include <gmock/gmock.h>

using namespace wavetune;
using testing::Contains;
using testing::HasSubstr;

static GpuFacts factsOf(StringRef target, int numCu, StringRef text = "") {
  GpuFacts gpu;
  gpu.target = target;
  gpu.numCu = numCu;
  gpu.deviceString = text;
  return gpu;
}

TEST(Identity, TheDeviceStringGivesCountsWithoutAChipId) {
  Identity gpu(factsOf("gfx942", 76, "AMD Instinct MI300X VF"));
  EXPECT_EQ(gpu.name, "MI300X");
  EXPECT_EQ(gpu.numXcd, 2);
  EXPECT_EQ(gpu.partition, "QPX");
}

TEST(Identity, AGuessedNameGivesNoCount) {
  GpuFacts facts = factsOf("gfx942", 304, "AMD Radeon Graphics");
  facts.memoryBytes = int64_t(256) << 30;
  Identity gpu(facts);
  EXPECT_EQ(gpu.name, "MI325X");
  EXPECT_TRUE(gpu.nameIsGuess);
  EXPECT_EQ(gpu.numXcd, std::nullopt);
}

TEST(Identity, TheChipIdWinsOverTheDeviceString) {
  GpuFacts facts = factsOf("gfx942", 304, "AMD Instinct MI300X");
  facts.chipId = 29861;
  Identity gpu(facts);
  EXPECT_EQ(gpu.name, "MI325X");
  EXPECT_THAT(gpu.notes, Contains(HasSubstr("device string gives MI300X")));
}

TEST(Identity, ThePartitionModeGivesXcdsWhereCusDoNot) {
  EXPECT_EQ(inferXcds("gfx942", 29857, std::nullopt, "dpx"), 4);
  EXPECT_EQ(inferXcds("gfx942", 29857, std::nullopt, "TPX"), std::nullopt);
}
