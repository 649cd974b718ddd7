// What each kind of target supplies to the functions of Space.h.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_LIB_GEMM_BACKENDS_H
#define WAVETUNE_LIB_GEMM_BACKENDS_H

#include "wavetune/Gemm/AmdShape.h"
#include "wavetune/Gemm/Space.h"

namespace wavetune {

/// The outcome of a validity check. Spaces check thousands of points, so the
/// reason is put into words only for a caller that wants it.
class Verdict {
public:
  explicit Verdict(std::string *reason = nullptr) : reason(reason) {}

  template <typename... Args>
  bool refuse(const char *format, const Args &...args) const {
    if (reason)
      *reason = llvm::formatv(format, args...);
    return false;
  }

private:
  std::string *reason;
};

/// A valid candidate. Those of one `family` differ only in details.
struct Ranked {
  GemmParams params;
  double seconds;
  int64_t family;
};

/// Puts the fastest first. Ties go by parameters, so the order is reproducible.
void sortByTime(std::vector<Ranked> &candidates);

/// How much of a space to list.
enum class Breadth : uint8_t {
  /// The few points that the heuristic chooses among.
  Likely,
  All,
};

Error checkAmdSupport(const GemmProblem &problem, const Target &target);
std::optional<AmdShape> validShape(const GemmProblem &problem,
                                   const AmdParams &params,
                                   const Processor &processor, Verdict verdict);
/// The groups of four SIMDs to plan for. Without a CU count, it is that of the
/// largest chip with this processor.
int64_t plannedUnits(const Target &target);
double estimateSeconds(const AmdShape &shape, const Target &target);
std::vector<Ranked> listAmdCandidates(const GemmProblem &problem,
                                      const Target &target, Breadth breadth);

bool isValid(const GemmProblem &problem, const HostParams &params,
             const HostIsa &isa, Verdict verdict);
double estimateSeconds(const GemmProblem &problem, const HostParams &params,
                       const HostIsa &isa);
std::vector<Ranked> listHostCandidates(const GemmProblem &problem,
                                       const HostIsa &isa, Breadth breadth);

} // namespace wavetune

#endif // WAVETUNE_LIB_GEMM_BACKENDS_H
