// Answers a probe with the output that it should have, and a scripted time.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Gpu.h"
#include "Mishaps.h"

using namespace wavetune;
using namespace wavetune::standin;

/// Bytes or operations in a microsecond: round figures of no real chip.
static double scriptedRate(const AmdProbeShape &shape) {
  if (shape.kind == Probe::Memory)
    return shape.copies ? 3000e3 : 4000e3;
  if (shape.kind == Probe::Vector)
    return 400e6 / byteSize(shape.type);
  return (shape.matrix->size == 16 ? 2000e6 : 1600e6) / byteSize(shape.type);
}

void Gpu::runProbe(Function &function, const AmdProbeShape &shape,
                   const Dispatch &dispatch) {
  if (!function.plan)
    function.plan =
        shape.plan(int64_t(dispatch.grid[0]), shape.fullIterations());
  const Probe &probe = *function.plan;
  std::array<char *, 2> pointers = {};
  std::memcpy(static_cast<void *>(pointers.data()), dispatch.arguments.begin(),
              sizeof(pointers));
  auto [input, output] = pointers;
  if (!isAllocated(input, probe.input.bytes) ||
      !isAllocated(output, probe.output.bytes)) {
    pendingFault = IllegalAddress;
    return;
  }

  // Like a GEMM, it is not computed when timed, unless it has never run.
  if ((function.launches++ == 0 || !timing) && function.fault != "idle" &&
      StringRef(input, probe.input.bytes).starts_with(probe.input.pattern)) {
    StringRef pattern = probe.output.pattern;
    for (int64_t at = 0; at < probe.output.bytes; at += int64_t(pattern.size()))
      llvm::copy(pattern.take_front(probe.output.bytes - at), output + at);
    if (function.fault == "wrong")
      output[probe.output.bytes - 1] ^= 0x10;
  }
  injectFault(function.fault, timing, output + probe.output.bytes);
  clockMicroseconds +=
      probe.work / scriptedRate(shape) * driftFactor() * noiseFactor();
}
