// Our stored times against a baseline's, with what makes them unlike.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_REPORT_COMPARISON_H
#define WAVETUNE_REPORT_COMPARISON_H

#include "wavetune/Report/Baseline.h"

namespace wavetune {

/// One problem on one device. At least one side is present.
struct Comparison {
  GemmProblem problem;
  /// A stored, measured time for this problem, or one that `unlike` tells from
  /// it; never a guess.
  std::optional<Figure> ours;
  /// The baseline's best like-for-like figure, else its least unlike one.
  std::optional<Figure> theirs;
  /// Each way in which the two are unlike, as a short phrase.
  std::vector<std::string> unlike;
  /// How often the problem is called, if a profile has said.
  std::optional<double> calls = std::nullopt;

  bool isLikeForLike() const { return ours && theirs && unlike.empty(); }
  /// Our rate over theirs, if both are there.
  std::optional<double> speedup() const;
  /// The fraction by which the two times may differ by chance.
  double noise() const;
  /// Whether ours takes longer by more than `noise` plus `tolerance`, a
  /// fraction. It does not ask whether the two are alike.
  bool isSlower(double tolerance = 0) const;
  bool isFaster() const;
};

struct ComparisonScope {
  /// Only our entries that are compatible with this target count.
  std::optional<Target> target;
  /// The problems to compare; if empty, those of the baseline.
  std::vector<GemmProblem> problems;
};

/// A row for each problem and each of our targets that has a time for it, or
/// one row without `ours` if none has. Targets that are unlike the baseline's
/// device get a row only if no target is like it.
Expected<std::vector<Comparison>> compare(const Database &database,
                                          const Baseline &baseline,
                                          const ComparisonScope &scope = {});

/// The geometric mean of the speed-ups of the rows that are like for like, or
/// of those that are not; nothing if there is no such row.
std::optional<double> meanSpeedup(ArrayRef<Comparison> rows,
                                  bool likeForLike = true);

} // namespace wavetune

#endif // WAVETUNE_REPORT_COMPARISON_H
