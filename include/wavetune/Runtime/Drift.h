// Tells a change in a device's speed from noise.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_RUNTIME_DRIFT_H
#define WAVETUNE_RUNTIME_DRIFT_H

#include <optional>
#include <vector>

namespace wavetune {

/// Compares the median of a reference kernel's last three times with that of
/// its first three, so no single reading counts.
class Drift {
public:
  /// A `threshold` of 0.05 lets a change of 5% pass.
  explicit Drift(double threshold) : threshold(threshold) {}

  struct Change {
    double before = 0, now = 0;
  };
  /// Returns a change that is a `threshold` larger than any returned before.
  std::optional<Change> add(double microseconds);

private:
  double threshold;
  double reported = 1;
  std::vector<double> times;
};

} // namespace wavetune

#endif // WAVETUNE_RUNTIME_DRIFT_H
