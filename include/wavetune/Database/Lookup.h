// The ladder from an exact entry down to the cost model.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_DATABASE_LOOKUP_H
#define WAVETUNE_DATABASE_LOOKUP_H

#include "wavetune/Database/Database.h"

namespace wavetune {

/// How closely an answer's key fits the one asked for, from best to worst.
enum class Match : uint8_t {
  Exact,
  Compatible,
  Ambiguous,
  SameChip,
  Nearest,
  Heuristic,
  None
};

StringRef toString(Match match);

/// Whether a match must be said aloud, and fails a strict run.
inline bool isMiss(Match match) { return match > Match::Compatible; }

/// Parameters that are valid for the problem and target that were asked for.
struct Found {
  Params params;
  Match match = Match::None;
  /// The entry that they came from; absent for `Match::Heuristic`.
  std::optional<Trial> source;
  /// On a miss, one sentence: what was asked, what was taken, and the keys
  /// that came close. Otherwise empty, unless an entry was passed over.
  std::string explanation;
};

/// The parameters of `trial`, or why they cannot serve `problem` on `target`.
Expected<Params> usableParams(const Trial &trial, const Target &target,
                              const AnyProblem &problem);

/// Fails if the database cannot be read or `target` cannot run the problem.
Expected<Found> lookup(const Database &database, const Target &target,
                       const AnyProblem &problem);

/// The entry of this very problem, if one fits `target` with no miss.
Expected<std::optional<Found>> lookupStored(const Database &database,
                                            const Target &target,
                                            const AnyProblem &problem);

/// The stored problems of `target`'s processor that are nearest to `problem`:
/// `count` or more, if there are as many.
Expected<std::vector<AnyProblem>> nearestStored(const Database &database,
                                                const Target &target,
                                                const AnyProblem &problem,
                                                size_t count = 1);

/// Another compiler's entry. Its parameters are opaque, so the ladder ends at
/// `Match::SameChip`; below that, the match is `Match::None` with no source.
struct FoundForeign {
  Match match = Match::None;
  std::optional<Trial> source;
  std::string explanation;
};

Expected<FoundForeign> lookupForeign(const Database &database, Family family,
                                     const Target &target,
                                     const AnyProblem &problem);

} // namespace wavetune

#endif // WAVETUNE_DATABASE_LOOKUP_H
