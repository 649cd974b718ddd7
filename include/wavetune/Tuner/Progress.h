// How far a run has come: a bar on a terminal, and plain lines elsewhere.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_TUNER_PROGRESS_H
#define WAVETUNE_TUNER_PROGRESS_H

#include "wavetune/Support/Error.h"

#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/Support/raw_ostream.h"

#include <chrono>
#include <functional>
#include <map>
#include <mutex>

namespace wavetune {

/// Follows a list of items, each of which takes some steps. Each *lane* works
/// on one item at a time, and may have a thread of its own.
class Progress {
public:
  using Clock = std::chrono::steady_clock;

  /// `columns` is the terminal's width, or 0 if `os` is not a terminal.
  Progress(llvm::raw_ostream &os, unsigned columns, size_t items,
           std::function<Clock::time_point()> now = Clock::now);

  /// The lane's item has made `done` of its `total` steps.
  void update(size_t done, size_t total, size_t lane = 0);
  /// Takes the bar away and moves to the next item. Prints `summary` after the
  /// item's number, unless it is empty.
  void finishItem(const llvm::Twine &summary = "", size_t lane = 0);
  /// The lane gives its item up, unfinished.
  void dropItem(size_t lane);
  /// Calls `print` with the bar taken away and the other lanes held back.
  void interrupt(llvm::function_ref<void()> print);

private:
  struct Steps {
    size_t done = 0, total = 0;
  };

  std::string timeLeft(double fraction) const;
  void drawBar(double fraction, StringRef status);
  void eraseBar();

  llvm::raw_ostream &os;
  unsigned columns;
  size_t items;
  std::function<Clock::time_point()> now;
  Clock::time_point start;
  Clock::time_point lastLine;
  size_t finished = 0;
  /// Finished items that took steps. The others say nothing of the pace.
  size_t worked = 0;
  /// The lanes whose items have taken steps.
  std::map<size_t, Steps> working;
  bool hasBar = false;
  std::mutex mutex;
};

} // namespace wavetune

#endif // WAVETUNE_TUNER_PROGRESS_H
