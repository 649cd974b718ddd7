// Naming a device from what its sources say.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "wavetune/Target/DeviceName.h"

#include "wavetune/Target/Chip.h"

#include "llvm/Support/Regex.h"

#include <gtest/gtest.h>
#include <random>

using namespace wavetune;

namespace {

constexpr int64_t gibibyte = int64_t(1) << 30;
constexpr StringRef generic = "AMD Radeon Graphics";

TEST(DeviceNameTest, DropsVendorAndFillerWords) {
  const std::pair<StringRef, StringRef> cases[] = {
      {"AMD Radeon 8060S Graphics", "Radeon_8060S"},
      {"AMD Radeon RX 7900 XTX", "Radeon_RX_7900_XTX"},
      {"Radeon RX 7900 XTX", "Radeon_RX_7900_XTX"},
      {"AMD Instinct MI300X VF", "MI300X"},
      {"amd instinct mi300x", "MI300X"},
      {"AMD Instinct MI300A Accelerator", "MI300A"},
      {"Radeon Instinct MI50", "MI50"},
      {"AMD Instinct MI250X/MI250", "MI250X_MI250"},
      {"AMD Radeon(TM) 780M", "Radeon_780M"},
      {"AMD EPYC 9474F 48-Core Processor", "EPYC_9474F_48-Core"},
      {"Intel(R) Xeon(R) Platinum 8480C", "Xeon_Platinum_8480C"}};
  for (const auto &[text, stem] : cases) {
    ProductName name = nameDevice({.deviceString = text});
    EXPECT_EQ(name.stem, stem.str());
    EXPECT_EQ(name.source, NameSource::DeviceString) << text.str();
  }
}

TEST(DeviceNameTest, ChipIdComesFirst) {
  ProductName name = nameDevice({.chipId = 0x74a5,
                                 .deviceString = "AMD Instinct MI300X",
                                 .memoryBytes = 192 * gibibyte});
  EXPECT_EQ(name.stem, "MI325X");
  EXPECT_EQ(name.source, NameSource::ChipId);
}

TEST(DeviceNameTest, MemorySizeIsAMarkedLastResort) {
  NameClues clues{.chipId = 0x1234,
                  .deviceString = generic,
                  .processor = "gfx942",
                  .memoryBytes = 255 * gibibyte};
  EXPECT_EQ(nameDevice(clues).stem, "MI325X");
  EXPECT_TRUE(nameDevice(clues).isGuess());
  clues.memoryBytes = 192 * gibibyte;
  EXPECT_EQ(nameDevice(clues).stem, "MI300X");
  clues.numCu = 80;
  EXPECT_EQ(nameDevice(clues).stem, "MI308X");
  clues.deviceString = "AMD Instinct MI399";
  EXPECT_EQ(nameDevice(clues).stem, "MI399");
  EXPECT_FALSE(nameDevice(clues).isGuess());
}

TEST(DeviceNameTest, MemorySizeNeverNamesAnotherProcessorsChip) {
  for (int64_t size : {32, 64, 128, 192, 256, 288}) {
    ProductName name = nameDevice({.deviceString = generic,
                                   .processor = "gfx1151",
                                   .memoryBytes = size * gibibyte});
    EXPECT_EQ(name.stem, "gfx1151");
    EXPECT_EQ(name.source, NameSource::Processor);
  }
}

TEST(DeviceNameTest, PlaceholdersNameNothing) {
  for (StringRef text : {"", "AMD Radeon(TM) Graphics", "Device 74a1", "0x74a1",
                         "N/A", "..", "nul"})
    EXPECT_EQ(nameDevice({.deviceString = text}).stem, "unknown") << text.str();
}

TEST(DeviceNameTest, ChipsKeepTheirNames) {
  for (const Chip &chip : allChips())
    EXPECT_EQ(nameDevice({.deviceString = chip.name}).stem, chip.name.str());
}

TEST(DeviceNameTest, IsAlwaysASafeFileStem) {
  const StringRef pieces[] = {"AMD", "Radeon", "CON", "../",      "-", "_", " ",
                              "\\",  "MI300X", ".",   "\xC3\xA9", "\n"};
  llvm::Regex safe("^[A-Za-z0-9][A-Za-z0-9_-]{0,63}$");
  std::seed_seq seed{5};
  std::mt19937 random(seed);
  auto makeText = [&] {
    std::string text;
    for (size_t n = random() % (random() % 2 ? 4 : 80); n > 0; --n)
      text += random() % 3 ? pieces[random() % std::size(pieces)].str()
                           : std::string(1, char(random()));
    return text;
  };
  for (int i = 0; i < 3000; ++i) {
    std::string text = makeText(), processor = makeText();
    std::string stem =
        nameDevice({.deviceString = text, .processor = processor}).stem;
    ASSERT_TRUE(safe.match(stem)) << stem;
    ASSERT_NE(stem, "CON");
  }
}

} // namespace
