// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Protocol.h"

#include <cstring>

using namespace wavetune;

namespace {
struct LaunchShape {
  std::array<uint32_t, 3> grid, block;
};

/// A `BufferArgument` without its file's name.
struct BufferShape {
  ScalarType type;
  int64_t count;
  BufferArgument::Fill fill;
  double low, high;
  std::optional<double> tolerance;
};
/// What it takes to run a `Probe`, without its strings.
struct ProbeShape {
  LaunchShape launch;
  int64_t inputBytes, outputBytes, copies;
};
} // namespace

static Error garbled() {
  return makeError("a message to or from wavetune-runner is garbled; check "
                   "that it comes from the same build as wavetune");
}

/// A plain struct travels as its bytes.
template <typename T>
static std::string toBlob(const T &value) {
  static_assert(std::is_trivially_copyable_v<T>);
  return {reinterpret_cast<const char *>(&value), sizeof(T)};
}

template <typename T>
static Expected<T> fromBlob(const std::string &blob) {
  if (blob.size() != sizeof(T))
    return garbled();
  T value;
  std::memcpy(&value, blob.data(), sizeof(T));
  return value;
}

Message wavetune::pack(const DeviceInfo &info) {
  return {llvm::json::Object{{"num_cu", info.target.numCu()},
                             {"num_xcd", info.target.numXcd()},
                             {"gpus", llvm::json::Array(info.gpus)}},
          {info.target.str(), info.name, info.runtime, info.stem, info.id}};
}

Expected<DeviceInfo> wavetune::unpackDeviceInfo(const Message &message) {
  const llvm::json::Array *gpus = message.fields.getArray("gpus");
  if (message.blobs.size() != 5 || !gpus)
    return garbled();
  WT_TRY(Target target, Target::parse(message.blobs[0]));
  WT_TRY(target, target.withCounts(message.fields.getInteger("num_cu"),
                                   message.fields.getInteger("num_xcd")));
  return DeviceInfo{
      target, message.blobs[1], message.blobs[2], message.blobs[3],
      *gpus,  message.blobs[4]};
}

Message wavetune::pack(const GemmProblem &problem) {
  return {{}, {toBlob(problem)}};
}

Expected<GemmProblem> wavetune::unpackProblem(const Message &message) {
  if (message.blobs.size() != 1)
    return garbled();
  return fromBlob<GemmProblem>(message.blobs[0]);
}

Message wavetune::pack(const Candidate &candidate) {
  Message message = {
      llvm::json::Object{{"workspace_bytes", candidate.plan.workspaceBytes}},
      {candidate.code}};
  for (const Launch &launch : candidate.plan.launches) {
    message.blobs.push_back(launch.symbol);
    message.blobs.push_back(toBlob(LaunchShape{launch.grid, launch.block}));
  }
  return message;
}

Expected<Candidate> wavetune::unpackCandidate(const Message &message) {
  int64_t workspace = message.fields.getInteger("workspace_bytes").value_or(-1);
  if (workspace < 0 || message.blobs.size() % 2 != 1)
    return garbled();
  Candidate candidate = {message.blobs[0], {{}, workspace}};
  for (size_t i = 1; i < message.blobs.size(); i += 2) {
    WT_TRY(LaunchShape shape, fromBlob<LaunchShape>(message.blobs[i + 1]));
    candidate.plan.launches.push_back(
        {message.blobs[i], shape.grid, shape.block});
  }
  return candidate;
}

Message wavetune::pack(ArrayRef<Timing> timings) {
  Message message;
  for (const Timing &timing : timings)
    message.blobs.push_back(toBlob(timing));
  return message;
}

Expected<std::vector<Timing>> wavetune::unpackTimings(const Message &message) {
  std::vector<Timing> timings;
  for (const std::string &blob : message.blobs) {
    WT_TRY(timings.emplace_back(), fromBlob<Timing>(blob));
  }
  return timings;
}

/// Each argument is four blobs: its name, a scalar, a buffer and its file.
/// Those that do not apply are empty.
Message wavetune::pack(const KernelWorkload &workload) {
  Message message = {
      llvm::json::Object{{"lds_bytes", workload.dynamicLdsBytes}},
      {toBlob(LaunchShape{workload.grid, workload.block})}};
  for (const KernelArgument &argument : workload.arguments) {
    if (const auto *b = std::get_if<BufferArgument>(&argument.value))
      llvm::append_values(message.blobs, argument.name, "",
                          toBlob(BufferShape{b->type, b->count, b->fill, b->low,
                                             b->high, b->tolerance}),
                          b->file);
    else
      llvm::append_values(message.blobs, argument.name,
                          toBlob(std::get<ScalarArgument>(argument.value)), "",
                          "");
  }
  return message;
}

static Expected<KernelArgument> unpackArgument(ArrayRef<std::string> blobs) {
  if (!blobs[1].empty()) {
    WT_TRY(auto scalar, fromBlob<ScalarArgument>(blobs[1]));
    return KernelArgument{"", blobs[0], scalar};
  }
  WT_TRY(auto b, fromBlob<BufferShape>(blobs[2]));
  return KernelArgument{"", blobs[0],
                        BufferArgument{b.type, b.count, b.fill, b.low, b.high,
                                       blobs[3], b.tolerance}};
}

Expected<KernelWorkload> wavetune::unpackWorkload(const Message &message) {
  ArrayRef<std::string> blobs = message.blobs;
  std::optional<int64_t> ldsBytes = message.fields.getInteger("lds_bytes");
  if (!ldsBytes || blobs.size() % 4 != 1)
    return garbled();
  WT_TRY(auto shape, fromBlob<LaunchShape>(blobs[0]));
  KernelWorkload workload = {"", "", shape.grid, shape.block, *ldsBytes, {}};
  for (size_t i = 1; i < blobs.size(); i += 4) {
    WT_TRY(workload.arguments.emplace_back(),
           unpackArgument(blobs.slice(i, 4)));
  }
  return workload;
}

Message wavetune::pack(const Calibration &calibration) {
  Message message = {llvm::json::Object{{"notes", calibration.notes.size()}},
                     calibration.notes};
  // JSON has no infinity.
  for (double tolerance : calibration.tolerances)
    message.blobs.push_back(toBlob(tolerance));
  return message;
}

Expected<Calibration> wavetune::unpackCalibration(const Message &message) {
  ArrayRef<std::string> blobs = message.blobs;
  size_t notes = message.fields.getInteger("notes").value_or(-1);
  if (notes > blobs.size())
    return garbled();
  Calibration calibration = {{}, blobs.take_front(notes)};
  for (const std::string &blob : blobs.drop_front(notes)) {
    WT_TRY(calibration.tolerances.emplace_back(), fromBlob<double>(blob));
  }
  return calibration;
}

Message wavetune::pack(const Probe &probe, StringRef code) {
  ProbeShape shape = {{probe.launch.grid, probe.launch.block},
                      probe.input.bytes,
                      probe.output.bytes,
                      probe.copies};
  return {{},
          {toBlob(shape), probe.launch.symbol, probe.input.pattern,
           probe.output.pattern, code.str()}};
}

Expected<Probe> wavetune::unpackProbe(ArrayRef<std::string> blobs) {
  if (blobs.size() != 4 || llvm::is_contained(blobs, ""))
    return garbled();
  WT_TRY(auto shape, fromBlob<ProbeShape>(blobs[0]));
  Probe probe;
  probe.launch = {blobs[1], shape.launch.grid, shape.launch.block};
  probe.input = {shape.inputBytes, blobs[2]};
  probe.output = {shape.outputBytes, blobs[3]};
  probe.copies = shape.copies;
  return probe;
}
