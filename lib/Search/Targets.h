// Turns times, from this search or from elsewhere, into what the model learns.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_LIB_SEARCH_TARGETS_H
#define WAVETUNE_LIB_SEARCH_TARGETS_H

#include "Grid.h"

namespace wavetune {

/// The most trials that a model holds, which bounds the time of a choice.
constexpr size_t modelCapacity = 160;

/// Stands for the time of a failure.
constexpr double failedTime = std::numeric_limits<double>::infinity();

/// `failedTime` for anything that is no usable time.
double timeOrFailed(std::optional<double> time);

/// Scores with mean 0 and variance 1, where lower is better. A failure scores
/// as the slowest success, or worse if the successes are all alike.
std::vector<double> scoreTimes(llvm::ArrayRef<double> times, double power);

/// The positions of at most `modelCapacity` times: the fastest, and an even
/// sample of the rest.
std::vector<size_t> selectForModel(llvm::ArrayRef<double> times);

/// For each prior that says anything, its guess of each point's score.
std::vector<std::vector<float>> scorePriors(const Grid &grid,
                                            const GuidedOptions &options);

} // namespace wavetune

#endif // WAVETUNE_LIB_SEARCH_TARGETS_H
