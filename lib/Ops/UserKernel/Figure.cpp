// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Command.h"

#include "wavetune/Support/Input.h"
#include "wavetune/Support/Lines.h"

#include "llvm/Support/Regex.h"

#include <cmath>

using namespace wavetune;

namespace {

/// All three point into one output.
struct FigureMatch {
  StringRef output, whole, figure;
};

} // namespace

/// The last match, in standard output or else in standard error.
static std::optional<FigureMatch> findFigure(const llvm::Regex &pattern,
                                             const CommandResult &result) {
  for (StringRef output :
       {StringRef(result.output), StringRef(result.errors)}) {
    std::optional<FigureMatch> last;
    SmallVector<StringRef> groups;
    for (StringRef rest = output; pattern.match(rest, &groups) &&
                                  groups.size() > 1 && !groups[0].empty();
         rest = rest.drop_front(groups[0].end() - rest.begin()))
      last = {output, groups[0], groups[1]};
    if (last)
      return last;
  }
  return std::nullopt;
}

/// The number that the figure is only a part of, if it is. Where the pattern
/// itself says what stands beside the figure, that is taken as meant.
static std::optional<StringRef> numberAround(const FigureMatch &match) {
  static const llvm::Regex before(
      "([0-9]([0-9.,'_]*[.,'_0-9])?|[0-9][eE][-+]?|(^|[[:space:]:=])-)$");
  // More digits, as in 1:05, 1m5 or 1 250 with any space; or a factor, as in
  // 2k.
  static const llvm::Regex after(
      "^((([.,'_:hm]|[eEdD][-+]?|\u00a0|\u2009|\u202f)?[0-9]+)+|"
      " [0-9]{3}([.,][0-9]+|[^0-9]|$)|[kKMG]([^[:alpha:]]|$))");
  constexpr size_t longest = 64;
  const char *begin = match.figure.begin(), *end = match.figure.end();
  size_t start = begin - match.output.begin();
  SmallVector<StringRef> found;
  if (begin == match.whole.begin() &&
      before.match(match.output.take_front(start).take_back(longest), &found))
    begin = found[0].begin();
  if (end == match.whole.end() &&
      after.match(match.output.substr(start + match.figure.size(), longest),
                  &found))
    end = found[0].end();
  if (StringRef number(begin, end - begin); number != match.figure)
    return number.trim(" \t\r\n:=");
  return std::nullopt;
}

Expected<Sample> wavetune::costOf(const ApplicationWorkload &workload,
                                  CommandResult result) {
  if (workload.figure.empty())
    return Sample{.cost = result.seconds};
  llvm::Regex pattern(workload.figure, llvm::Regex::Newline);
  std::optional<FigureMatch> match = findFigure(pattern, result);
  if (!match) {
    result.failure =
        llvm::formatv("the run printed nothing that matches the figure '{0}'",
                      workload.figure);
    return Sample{.failure = result.explain()};
  }
  if (std::optional<StringRef> number =
          match->figure.empty() ? std::nullopt : numberAround(*match))
    return makeError(
        "{0}: the figure '{1}' takes only {2} of the number {3}; print it with "
        "no separators, or widen the pattern, as in ([0-9.eE+-]+)",
        workload.place, workload.figure, quote(match->figure), quote(*number));
  double figure = parseNumber(match->figure.trim()).value_or(0);
  if (std::isnormal(figure) && figure > 0)
    return Sample{.cost = workload.higherIsBetter ? 1 / figure : figure};
  return Sample{
      .failure = llvm::formatv(
          "the run gave the figure '{0}', which is no positive number",
          match->figure)};
}

std::string wavetune::unitOf(const ApplicationWorkload &workload) {
  if (workload.figure.empty())
    return "s";
  return workload.higherIsBetter ? "higher is better" : "lower is better";
}

void wavetune::showOwnFigures(GuardResult &result,
                              ArrayRef<ApplicationWorkload> workloads) {
  for (CandidateResult &candidate : result.candidates)
    for (auto [timed, workload] : llvm::zip(candidate.workloads, workloads))
      if (timed.cost && workload.higherIsBetter)
        timed.cost = 1 / *timed.cost;
}
