// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "wavetune/Tuner/Progress.h"

#include "gtest/gtest.h"

#include <thread>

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

TEST_F(ProgressReport, LanesAddUp) {
  Progress progress = make(80, 4);
  progress.update(5, 10, 0);
  time += 30s;
  text.clear();
  progress.update(10, 20, 1);
  EXPECT_EQ(text, "\r\x1b[K[######..................] problems 1-2/4, trial "
                  "15/30, 0:01:30 left");
  text.clear();
  progress.dropItem(0);
  progress.interrupt([&] { os << "gone\n"; });
  progress.finishItem("done", 1);
  EXPECT_EQ(text, "\r\x1b[Kgone\n[1/4] done\n");
}

TEST_F(ProgressReport, ThreadsPrintWholeLinesInOrder) {
  constexpr size_t lanes = 8, each = 50;
  Progress progress = make(0, lanes * each);
  std::vector<std::jthread> threads;
  threads.reserve(lanes);
  for (size_t lane = 0; lane < lanes; ++lane)
    threads.emplace_back([&, lane] {
      for (size_t item = 0; item < each; ++item) {
        progress.update(1, 2, lane);
        progress.finishItem("done", lane);
      }
    });
  threads.clear();
  std::string expected;
  for (size_t item = 1; item <= lanes * each; ++item)
    expected += llvm::formatv("[{0}/{1}] done\n", item, lanes * each);
  EXPECT_EQ(text, expected);
}
