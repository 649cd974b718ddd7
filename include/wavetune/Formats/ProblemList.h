// The problems that a user's files give, with what their rows said beyond them.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_FORMATS_PROBLEMLIST_H
#define WAVETUNE_FORMATS_PROBLEMLIST_H

#include "wavetune/Ops/Gemm/Problem.h"

#include <map>
#include <vector>

namespace wavetune {

/// What a row asks for that its problem does not say.
struct RowDetails {
  /// "FILE:LINE".
  std::string place;
  /// Such as "a scale, alpha 2"; empty if the problem is all of the row.
  std::string lacks;
  /// The encoding of 8-bit floats, if the row names one.
  Fp8Kind fp8 = Fp8Kind::None;
  /// Whether B is a constant, which the passes pack for the host.
  bool packsB = false;
  /// How often it is called, or 0 if the row does not say.
  double calls = 0;
};

class ProblemList {
public:
  /// The encoding that `problem` names goes to the row's details.
  void add(GemmProblem problem, RowDetails details = {});
  /// Notes a GEMM that no problem stands for, as "FILE:LINE: cause".
  void leaveOut(std::string description);
  void append(ProblemList other);

  /// The same list, with each range cut into its buckets.
  ProblemList inBuckets() const;
  /// The buckets of the range that `problem` was cut from; 1 for any other.
  size_t bucketsBeside(const GemmProblem &problem) const {
    return bucketCounts.contains(problem) ? bucketCounts.at(problem) : 1;
  }

  /// On the host, which reads both encodings, makes FNUZ a part of the problem.
  void fitTo(const Target &target);

  /// On the host, adds the packed form of each problem whose B is a constant.
  void addPackedForms(const Target &target);

  bool contains(const GemmProblem &problem) const {
    return rows.contains(problem);
  }

  /// The sum over its rows; 1 if none says. A range's buckets share its calls.
  double callsOf(const GemmProblem &problem) const;
  /// The same, but nothing for a problem that is not here, or if no row at all
  /// counts calls.
  std::optional<double> statedCallsOf(const GemmProblem &problem) const {
    return hasCalls && contains(problem) ? std::optional(callsOf(problem))
                                         : std::nullopt;
  }

  /// Fails if each row of `problem` names another encoding than `target` has.
  Error checkEncoding(const GemmProblem &problem, const Target &target) const;

  /// Fails on the first row of `problem` whose computation is not that of the
  /// problem's kernel on `target`.
  Error checkEveryRow(const GemmProblem &problem, const Target &target) const;
  /// Whether some row's computation is that one.
  bool hasFaithfulRow(const GemmProblem &problem, const Target &target) const;

  /// Fails if a GEMM was left out.
  Error checkComplete() const;

  /// Each once, in the order in which they first appear.
  std::vector<GemmProblem> problems;
  /// Whether some row says how often it is called.
  bool hasCalls = false;
  /// For each model, a line that says how much of it the problems stand for.
  std::vector<std::string> summaries;

private:
  void insert(const GemmProblem &problem, RowDetails details);

  /// One for each way in which the problem was stated.
  std::map<GemmProblem, std::vector<RowDetails>> rows;
  std::map<GemmProblem, size_t> bucketCounts;
  std::string firstLeftOut;
};

} // namespace wavetune

#endif // WAVETUNE_FORMATS_PROBLEMLIST_H
