// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "wavetune/Tuner/Progress.h"

using namespace wavetune;

constexpr std::chrono::seconds plainLineInterval(10);
constexpr size_t barWidth = 24;
constexpr StringRef eraseLine = "\r\x1b[K";

Progress::Progress(llvm::raw_ostream &os, unsigned columns, size_t items,
                   std::function<Clock::time_point()> now)
    : os(os), columns(columns), items(items), now(std::move(now)),
      start(this->now()), lastLine(start) {}

std::string Progress::timeLeft(double fraction) const {
  double done = double(worked) + fraction;
  if (done == 0)
    return "";
  double elapsed = std::chrono::duration<double>(now() - start).count();
  double left = double(items - finished) - fraction;
  auto seconds = int64_t(elapsed / done * left);
  return llvm::formatv(", {0}:{1,0+2}:{2,0+2} left", seconds / 3600,
                       seconds / 60 % 60, seconds % 60);
}

void Progress::drawBar(double fraction, StringRef status) {
  auto filled =
      size_t((double(finished) + fraction) / double(items) * barWidth);
  std::string line = "[" + std::string(filled, '#') +
                     std::string(barWidth - filled, '.') + "] " + status.str();
  // A line that wraps could not be erased.
  os << (eraseLine + StringRef(line).take_front(columns - 1)).str();
  hasBar = true;
}

void Progress::eraseBar() {
  if (std::exchange(hasBar, false))
    os << eraseLine;
}

void Progress::update(size_t done, size_t total, size_t lane) {
  if (total == 0)
    return;
  std::scoped_lock lock(mutex);
  working[lane] = {done, total};
  Steps sum;
  double fraction = 0;
  for (const Steps &steps : llvm::make_second_range(working)) {
    sum.done += steps.done;
    sum.total += steps.total;
    fraction += double(steps.done) / double(steps.total);
  }
  std::string which = working.size() == 1
                          ? llvm::formatv("problem {0}", finished + 1).str()
                          : llvm::formatv("problems {0}-{1}", finished + 1,
                                          finished + working.size())
                                .str();
  std::string status = llvm::formatv("{0}/{1}, trial {2}/{3}{4}", which, items,
                                     sum.done, sum.total, timeLeft(fraction));
  if (columns) {
    drawBar(fraction, status);
  } else if (now() - lastLine >= plainLineInterval) {
    os << status + '\n';
    lastLine = now();
  }
}

void Progress::finishItem(const llvm::Twine &summary, size_t lane) {
  std::scoped_lock lock(mutex);
  eraseBar();
  ++finished;
  worked += working.erase(lane);
  lastLine = now();
  if (std::string text = summary.str(); !text.empty())
    os << llvm::formatv("[{0}/{1}] {2}\n", finished, items, text).str();
}

void Progress::dropItem(size_t lane) {
  std::scoped_lock lock(mutex);
  working.erase(lane);
}

void Progress::interrupt(llvm::function_ref<void()> print) {
  std::scoped_lock lock(mutex);
  eraseBar();
  print();
}
