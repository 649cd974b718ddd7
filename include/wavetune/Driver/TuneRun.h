// Tunes a list of problems on a fleet of devices.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_DRIVER_TUNERUN_H
#define WAVETUNE_DRIVER_TUNERUN_H

#include "wavetune/Driver/Testbed.h"
#include "wavetune/Driver/TuningFile.h"
#include "wavetune/Formats/ProblemList.h"
#include "wavetune/Tuner/TimeLimit.h"
#include "wavetune/Tuner/TrialLog.h"

namespace wavetune {

struct TuneSettings {
  std::string database;
  /// A name that `trialBudget` knows, which `budget` overrides.
  std::string space;
  std::optional<int64_t> budget = std::nullopt;
  uint64_t seed = 0;
  std::optional<TimeLimit> limit = std::nullopt;
  bool retune = false, abortOnError = false, quiet = false;
  /// Whether each line of progress names its device.
  bool namesDevices = false;
  /// Whether progress gives a problem's whole key.
  bool showsKeys = true;
};

/// Each winner also goes to `file`, unless that is null.
Error tuneAll(const TuneSettings &settings, const ProblemList &list,
              Fleet &fleet, TrialLog &log, TuningFileWriter *file,
              ShowRows show);

} // namespace wavetune

#endif // WAVETUNE_DRIVER_TUNERUN_H
