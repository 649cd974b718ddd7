// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Protocol.h"

#include <cstring>

using namespace wavetune;

namespace {
struct LaunchShape {
  std::array<uint32_t, 3> grid, block;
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
                             {"num_xcd", info.target.numXcd()}},
          {info.target.str(), info.name, info.runtime}};
}

Expected<DeviceInfo> wavetune::unpackDeviceInfo(const Message &message) {
  if (message.blobs.size() != 3)
    return garbled();
  WT_TRY(Target target, Target::parse(message.blobs[0]));
  WT_TRY(target, target.withCounts(message.fields.getInteger("num_cu"),
                                   message.fields.getInteger("num_xcd")));
  return DeviceInfo{target, message.blobs[1], message.blobs[2]};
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
