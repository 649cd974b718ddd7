// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "wavetune/Tuner/Progress.h"

#include "gtest/gtest.h"

using namespace wavetune;
using namespace std::chrono_literals;

namespace {
struct ProgressReport : testing::Test {
  Progress make(unsigned columns, size_t items) {
    return {os, columns, items, [this] { return time; }};
  }

  std::string text;
  llvm::raw_string_ostream os{text};
  Progress::Clock::time_point time;
};
} // namespace

TEST_F(ProgressReport, ATerminalGetsABarWithTheTimeLeft) {
  Progress progress = make(80, 2);
  time += 30s;
  progress.update(5, 10);
  EXPECT_EQ(text, "\r\x1b[K[######..................] problem 1/2, trial 5/10, "
                  "0:01:30 left");
  text.clear();
  progress.finishItem("done");
  EXPECT_EQ(text, "\r\x1b[K[1/2] done\n");
}

TEST_F(ProgressReport, TheBarFitsANarrowTerminal) {
  make(6, 1).update(0, 1);
  EXPECT_EQ(text, "\r\x1b[K[....");
}

TEST_F(ProgressReport, AFileGetsFewPlainLines) {
  Progress progress = make(0, 1);
  for (size_t done = 1; done < 4; ++done) {
    time += 6s;
    progress.update(done, 4);
  }
  progress.finishItem("done");
  EXPECT_EQ(text, "problem 1/1, trial 2/4, 0:00:12 left\n[1/1] done\n");
}

TEST_F(ProgressReport, StoredItemsDoNotShortenTheTimeLeft) {
  Progress progress = make(0, 2);
  progress.finishItem();
  time += 20s;
  progress.update(1, 2);
  EXPECT_EQ(text, "problem 2/2, trial 1/2, 0:00:20 left\n");
}
