// How far a run has come: a bar on a terminal, and plain lines elsewhere.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_TUNER_PROGRESS_H
#define WAVETUNE_TUNER_PROGRESS_H

#include "wavetune/Support/Error.h"

#include "llvm/Support/raw_ostream.h"

#include <chrono>
#include <functional>

namespace wavetune {

/// Follows a list of items, each of which takes some steps.
class Progress {
public:
  using Clock = std::chrono::steady_clock;

  /// `columns` is the terminal's width, or 0 if `os` is not a terminal.
  Progress(llvm::raw_ostream &os, unsigned columns, size_t items,
           std::function<Clock::time_point()> now = Clock::now);

  /// The current item has made `done` of its `total` steps.
  void update(size_t done, size_t total);
  /// Takes the bar away and moves to the next item. Prints `summary` after the
  /// item's number, unless it is empty.
  void finishItem(const llvm::Twine &summary = "");

private:
  std::string timeLeft(double fraction) const;
  void drawBar(double fraction, StringRef status);

  llvm::raw_ostream &os;
  unsigned columns;
  size_t items;
  std::function<Clock::time_point()> now;
  Clock::time_point start;
  Clock::time_point lastLine;
  size_t finished = 0;
  /// Finished items that took steps. The others say nothing of the pace.
  size_t worked = 0;
  bool isWorking = false;
};

} // namespace wavetune

#endif // WAVETUNE_TUNER_PROGRESS_H
