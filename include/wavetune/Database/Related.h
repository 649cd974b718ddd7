// Finds the trials that may guide a search. They are hints, and never answers.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_DATABASE_RELATED_H
#define WAVETUNE_DATABASE_RELATED_H

#include "wavetune/Database/Database.h"

namespace wavetune {

/// The trials of a few other keys of our own family, a list for each: the same
/// problem on the same processor, then on others of its kind (GPU or host),
/// then the nearest shapes. No query scans the database.
Expected<std::vector<std::vector<Trial>>>
relatedTrials(const Database &database, const Target &target,
              const GemmProblem &problem);

} // namespace wavetune

#endif // WAVETUNE_DATABASE_RELATED_H
