// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "wavetune/Database/Lookup.h"

#include "wavetune/Database/Ladder.h"
#include "wavetune/Database/Standing.h"

#include "llvm/ADT/StringExtras.h"

using namespace wavetune;

/// After this many unusable neighbours, the cost model is the better guide.
static constexpr size_t maxNeighbours = 64;

StringRef wavetune::toString(Match match) {
  static const StringRef names[] = {"exact",     "compatible", "ambiguous",
                                    "same-chip", "nearest",    "heuristic",
                                    "none"};
  return names[int(match)];
}

Expected<Params> wavetune::usableParams(const Trial &trial,
                                        const Target &target,
                                        const AnyProblem &problem) {
  WT_TRY(Params params,
         parseParams(trial.params, problem->defaultParams(target)));
  WT_CHECK(problem->checkValid(params, target));
  return params;
}

static bool countsConflict(const Target &a, const Target &b) {
  return ratioOf(a.numCu(), b.numCu()) != 1 ||
         ratioOf(a.numXcd(), b.numXcd()) != 1;
}

namespace {
/// One walk down the ladder.
class Ladder {
public:
  /// `accept` says why an entry cannot be taken, if it cannot.
  Ladder(const Database &database, Family family, const Target &target,
         const AnyProblem &problem,
         llvm::function_ref<Error(const Trial &)> accept)
      : database(database), family(family), target(target), problem(problem),
        accept(accept), keys(problem->twins()) {
    keys.insert(keys.begin(), problem);
  }

  /// Goes down to `lowest`, and ends at `otherwise` if it takes no entry.
  Expected<FoundForeign> walk(Match lowest, Match otherwise) {
    match = otherwise;
    WT_CHECK(database.snapshot([&]() -> Error {
      WT_CHECK(trySameProblem());
      if (!taken && lowest >= Match::Nearest)
        WT_CHECK(tryNeighbours());
      return taken ? Error::success() : findOtherProcessors();
    }));
    std::string explanation = explain();
    return FoundForeign{match, std::move(taken), std::move(explanation)};
  }

private:
  /// Among the entries that fit the target, the standing counts before the fit.
  auto rankOf(const Trial &entry) const {
    Standing standing = standingOf(entry);
    bool fits = relate(target, entry.target) <= Relation::Compatible;
    return std::tuple(standing == Standing::Scripted, !fits,
                      fits ? standing : Standing::Good,
                      distanceBetween(target, entry.target),
                      problem->mismatch(*entry.problem));
  }

  /// Sorts `entries`, and takes the first that is accepted.
  void takeBest(std::vector<Trial> &entries) {
    llvm::sort(entries, [&](const Trial &a, const Trial &b) {
      auto left = std::pair(rankOf(a), b.created);
      auto right = std::pair(rankOf(b), a.created);
      return left != right ? left < right : listedBefore(a, b);
    });
    for (const Trial &entry : entries) {
      Error refusal = accept(entry);
      if (!refusal) {
        taken = entry;
        return;
      }
      passedOver.push_back(nameOf(entry) + " (" + toString(std::move(refusal)) +
                           ")");
    }
  }

  Error trySameProblem() {
    for (const AnyProblem &key : keys) {
      WT_TRY(auto entries, database.entries(family, target, key));
      llvm::append_range(sameProblem, entries);
    }
    if (llvm::none_of(sameProblem, [&](const Trial &entry) {
          return relate(target, entry.target) <= Relation::Compatible;
        }))
      WT_CHECK(family == Family::Wavetune ? addRanges()
                                          : addSpelledOtherwise());
    takeBest(sameProblem);
    if (taken)
      match = rungOf(*taken);
    return Error::success();
  }

  /// Those that hold the problem lie at no distance from its widened form.
  Error addRanges() {
    return database.visitNeighbours(
        target, problem->widened(), [&](const std::vector<Trial> &entries) {
          for (const Trial &entry : entries)
            if (!llvm::is_contained(keys, entry.problem) &&
                llvm::any_of(keys, [&](const AnyProblem &key) {
                  return entry.problem->covers(*key);
                }))
              sameProblem.push_back(entry);
          return false;
        });
  }

  Error addSpelledOtherwise() {
    if (problem->isInFirstFormat())
      return Error::success();
    WT_TRY(std::vector<Trial> entries, modelledOtherEntries(database));
    for (Trial &entry : entries)
      if (entry.problem == problem &&
          relate(target, entry.target) != Relation::Unrelated)
        sameProblem.push_back(std::move(entry));
    return Error::success();
  }

  Match rungOf(const Trial &entry) const {
    Relation relation = relate(target, entry.target);
    if (relation == Relation::Same)
      return entry.problem == problem ? Match::Exact : Match::Compatible;
    if (relation != Relation::Compatible)
      return Match::SameChip;
    bool hasRival = llvm::any_of(sameProblem, [&](const Trial &other) {
      return isScripted(other) == isScripted(entry) &&
             relate(target, other.target) == Relation::Compatible &&
             countsConflict(entry.target, other.target);
    });
    return hasRival ? Match::Ambiguous : Match::Compatible;
  }

  Error tryNeighbours() {
    size_t tried = 0;
    auto tryGroup = [&](std::vector<Trial> entries) {
      llvm::erase_if(entries, [&](const Trial &entry) {
        return llvm::is_contained(keys, entry.problem);
      });
      takeBest(entries);
      if (taken)
        match = Match::Nearest;
      tried += entries.size();
      return !taken && tried < maxNeighbours;
    };
    WT_CHECK(database.visitNeighbours(target, problem, tryGroup));
    if (taken || tried)
      return Error::success();
    return database.visitNeighbours(target, problem->widened(), tryGroup);
  }

  Error findOtherProcessors() {
    for (const AnyProblem &key : keys) {
      WT_TRY(auto processors, database.processorsWith(family, key));
      for (const std::string &processor : processors)
        if (processor != target.processorKey() &&
            !llvm::is_contained(otherProcessors, processor))
          otherProcessors.push_back(processor);
    }
    return Error::success();
  }

  /// The parts of an entry's key that differ from the one asked for.
  std::string nameOf(const Trial &entry) const {
    std::string name = "the entry";
    if (entry.problem != problem)
      name += " for '" + entry.problem.key() + "'";
    if (entry.target != target || entry.problem == problem)
      name += " on " + entry.target.describe();
    return name;
  }

  /// The entries for the same problem that rank below the one taken.
  std::vector<std::string> runnersUp() const {
    std::vector<std::string> names;
    bool below = false;
    for (const Trial &entry : sameProblem) {
      if (below)
        names.push_back(nameOf(entry));
      below |= entry == taken;
    }
    return names;
  }

  std::string explain() const {
    if (!isMiss(match) && passedOver.empty())
      return "";
    std::string text = match == Match::Ambiguous ? "several entries fit"
                       : passedOver.empty()      ? "no entry for"
                                                 : "no usable entry for";
    if (!isMiss(match))
      text = "a closer entry is not usable for";
    text += " '" + problem.key() + "' on " + target.describe();
    if (taken)
      text += "; took " + nameOf(*taken);
    else if (match == Match::Heuristic)
      text += "; the cost model chose";
    if (std::vector<std::string> names = runnersUp(); !names.empty())
      text += ", over " + listSome(names, ", ");
    if (!passedOver.empty())
      text += "; passed over " + listSome(passedOver, ", ");
    if (!otherProcessors.empty())
      text += "; it is stored for " + listSome(otherProcessors, ", ") +
              ", but entries never cross processors";
    if (match == Match::Ambiguous)
      text += "; name the chip, or give its CU and XCD counts";
    return text;
  }

  const Database &database;
  Family family;
  const Target &target;
  const AnyProblem &problem;
  llvm::function_ref<Error(const Trial &)> accept;
  /// The problem and its twins.
  std::vector<AnyProblem> keys;

  Match match = Match::None;
  std::optional<Trial> taken;
  /// The processor's entries for those, best first.
  std::vector<Trial> sameProblem;
  std::vector<std::string> passedOver;
  std::vector<std::string> otherProcessors;
};
} // namespace

/// Where no entry is taken, the parameters mean nothing.
static Expected<Found> findOwn(const Database &database, const Target &target,
                               const AnyProblem &problem, Match lowest) {
  Params params;
  auto accept = [&](const Trial &entry) -> Error {
    WT_TRY(params, usableParams(entry, target, problem));
    return Error::success();
  };
  Ladder ladder(database, Family::Wavetune, target, problem, accept);
  WT_TRY(FoundForeign found, ladder.walk(lowest, Match::Heuristic));
  return Found{params, found.match, std::move(found.source),
               std::move(found.explanation)};
}

Expected<Found> wavetune::lookup(const Database &database, const Target &target,
                                 const AnyProblem &problem) {
  WT_CHECK(problem->checkSupported(target));
  WT_TRY(Found found, findOwn(database, target, problem, Match::Nearest));
  if (!found.source) {
    WT_TRY(found.params, problem->heuristicParams(target));
  }
  return found;
}

Expected<std::optional<Found>>
wavetune::lookupStored(const Database &database, const Target &target,
                       const AnyProblem &problem) {
  WT_TRY(Found found, findOwn(database, target, problem, Match::SameChip));
  if (isMiss(found.match) || found.source->problem != problem)
    return std::nullopt;
  return found;
}

Expected<std::vector<AnyProblem>>
wavetune::nearestStored(const Database &database, const Target &target,
                        const AnyProblem &problem, size_t count) {
  std::vector<AnyProblem> problems;
  WT_CHECK(database.visitNeighbours(target, problem,
                                    [&](const std::vector<Trial> &entries) {
                                      for (const Trial &entry : entries)
                                        problems.push_back(entry.problem);
                                      return problems.size() < count;
                                    }));
  return problems;
}

Expected<FoundForeign> wavetune::lookupForeign(const Database &database,
                                               Family family,
                                               const Target &target,
                                               const AnyProblem &problem) {
  auto acceptAll = [](const Trial &) -> Error { return Error::success(); };
  return Ladder(database, family, target, problem, acceptAll)
      .walk(Match::SameChip, Match::None);
}
