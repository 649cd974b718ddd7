// The files of a profile, and what they say of its GPUs.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_FORMATS_PROFILE_H
#define WAVETUNE_FORMATS_PROFILE_H

#include "wavetune/Formats/Counters.h"

#include <optional>
#include <string>
#include <vector>

namespace wavetune {

/// A GPU as a profiler wrote it down, rightly or not. The model's name is left
/// out, since profilers guess it.
struct RecordedGpu {
  std::string arch, partition;
  std::optional<int> chipId, numCu, numXcd;
  /// Whether `numXcd` is the driver's count, and not the profiler's guess.
  bool fromDriver = false;
  /// Whether the file lists other agents, all alike, and not the one asked for.
  bool assumed = false;

  bool operator==(const RecordedGpu &) const = default;
};

/// A `sysinfo.csv` or an `agent_info.csv`.
struct GpuFile {
  struct Entry {
    RecordedGpu gpu;
    std::optional<int64_t> node, logicalNode;
  };

  /// Where the file is or would be.
  std::string path;
  /// Empty if there is no such file.
  std::vector<Entry> entries;

  /// The GPU that a dispatch calls `agent`.
  Expected<RecordedGpu> find(StringRef agent) const;
};

struct CounterFile {
  /// A workload's occupancy comes from one pass, and the rest from another.
  enum Role : uint8_t { Everything, Utilization, Occupancy };

  std::string path;
  GpuFile gpus;
  Role role = Everything;
  /// If there are any, `path` is only their directory.
  std::vector<std::string> passes = {};

  ArrayRef<std::string> files() const {
    return passes.empty() ? ArrayRef(path) : ArrayRef(passes);
  }

  bool supplies(Counter counter) const {
    return role == Everything || (role == Occupancy) == (counter == WaveCycles);
  }
};

/// `path` is a rocprofiler-compute workload directory, a counter file, or a
/// directory with rocprofv3's CSV or SQLite files at most three levels below
/// it.
Expected<std::vector<CounterFile>> findCounterFiles(StringRef path);

} // namespace wavetune

#endif // WAVETUNE_FORMATS_PROFILE_H
