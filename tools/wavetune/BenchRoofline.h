// What `--arch-json` adds to the results of `wavetune bench`.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_TOOLS_WAVETUNE_BENCHROOFLINE_H
#define WAVETUNE_TOOLS_WAVETUNE_BENCHROOFLINE_H

#include "Testbed.h"

#include "wavetune/Formats/ArchJson.h"

namespace wavetune {

/// The fields that a roofline adds to a row, in the order of the CSV file.
constexpr StringRef rooflineFields[] = {
    "roofline_percent", "bound", "roofline_tflops",
    "flops_per_byte",   "peak",  "note"};

class BenchRoofline {
public:
  /// Reads `--arch-json`, and refuses the peaks of another device.
  static Expected<BenchRoofline> open(const Arguments &args,
                                      const Testbed &testbed);

  void addTo(Row &row, const GemmProblem &problem, const Timing &timing) const;

private:
  BenchRoofline(Peaks peaks, Target target, std::string doubt)
      : peaks(std::move(peaks)), target(std::move(target)),
        doubt(std::move(doubt)) {}

  Peaks peaks;
  Target target;
  /// Why the peaks may be another device's; every row repeats it.
  std::string doubt;
};

} // namespace wavetune

#endif // WAVETUNE_TOOLS_WAVETUNE_BENCHROOFLINE_H
