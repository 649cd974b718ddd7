// How values travel between a `Runner` and its process. Both ends are built
// together.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_LIB_RUNTIME_PROTOCOL_H
#define WAVETUNE_LIB_RUNTIME_PROTOCOL_H

#include "wavetune/Runtime/Runner.h"
#include "wavetune/Support/Worker.h"

namespace wavetune {

/// The field `request` of a message to the process.
enum class Request : uint8_t {
  /// Takes a device's name as a blob, and gives a `DeviceInfo`.
  Open,
  /// Waits for the device, and holds it until the next request has succeeded.
  /// With `lapses`, one that is slow to come only gets the reply `lapsed`.
  Lock,
  /// Takes a problem's key as a blob.
  Prepare,
  /// Unloads all candidates.
  Clear,
  /// Takes a `Candidate`, and checks and keeps it.
  Admit,
  /// May take `to_beat`, and gives one `Timing`.
  Time,
  /// Gives a `Timing` for each candidate.
  Race,
  /// Takes a symbol and the code objects that define it, as blobs.
  PrepareKernel,
  /// Takes a `KernelWorkload`, and runs the untuned kernel on it.
  AddWorkload,
  /// Takes a `KernelWorkload` with its code, which `candidate` runs in place of
  /// `workload`.
  AddLaunch,
  /// Takes `candidate` 0 and `workload`, and gives a `Calibration`.
  Calibrate,
  /// Takes `candidate` and `workload`, and compares the outputs.
  CheckKernel,
  /// Takes `candidate` and `workload`, and gives microseconds.
  TimeKernel,
  /// Takes a `ReferenceKernel`, and gives microseconds.
  TimeProbe,
  /// The same in far less time, and what was prepared stays.
  TimeReference,
};

/// How often the untuned kernel runs to show whether it repeats itself. A lone
/// sum of atomics may well come out the same twice.
constexpr int calibrationRuns = 4;

/// How the outputs of one workload are compared.
struct Calibration {
  /// One for each buffer.
  std::vector<double> tolerances;
  std::vector<std::string> notes;
};

Message pack(const DeviceInfo &info);
Expected<DeviceInfo> unpackDeviceInfo(const Message &message);

/// These serve the types at the end of Protocol.cpp.
template <typename T>
Message pack(T value);
template <typename T>
Expected<T> unpack(const Message &message);

} // namespace wavetune

#endif // WAVETUNE_LIB_RUNTIME_PROTOCOL_H
