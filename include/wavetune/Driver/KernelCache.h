// Builds kernels for a running program, and keeps them on disk.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_DRIVER_KERNELCACHE_H
#define WAVETUNE_DRIVER_KERNELCACHE_H

#include "wavetune/Driver/EntryRows.h"

namespace wavetune {

class KernelCache {
public:
  /// The directory is `$WAVETUNE_CACHE`, or else `wavetune` in the user's
  /// cache.
  static Expected<KernelCache> open(const Target &target, StringRef database);

  /// Makes sure of a shared library with a function that computes `problem`,
  /// and describes both. A fixed M with no entry of its own gets its whole
  /// bucket. A range that has been tuned ends where its entries end.
  Expected<Row> provide(const GemmProblem &problem);

  EntryMarks marks;

private:
  KernelCache(Target target, Database database, std::string directory)
      : target(std::move(target)), database(std::move(database)),
        directory(std::move(directory)) {}

  Expected<GemmProblem> widen(const GemmProblem &problem) const;
  Expected<llvm::json::Array> rowsTunedAlone(const GemmProblem &bucket) const;

  Target target;
  Database database;
  std::string directory;
};

} // namespace wavetune

#endif // WAVETUNE_DRIVER_KERNELCACHE_H
