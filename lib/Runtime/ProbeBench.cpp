// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "ProbeBench.h"

#include "Buffers.h"

using namespace wavetune;

/// The most that one copy to or from the device moves.
static constexpr int64_t chunkBytes = 1 << 20;
/// Sampling ends when its time is up, within these bounds.
static constexpr int64_t maxSamples = 2000;
static constexpr int64_t minSamples = 10;

/// Calls `visit` with each piece of `content` and its offset.
static Error forEachChunk(const Probe::Content &content,
                          llvm::function_ref<Error(int64_t, StringRef)> visit) {
  std::string chunk = content.pattern;
  while (int64_t(chunk.size()) < std::min(chunkBytes, content.bytes))
    chunk += chunk;
  for (int64_t at = 0; at < content.bytes; at += int64_t(chunk.size()))
    WT_CHECK(visit(at, StringRef(chunk).take_front(content.bytes - at)));
  return Error::success();
}

namespace {
class ProbeBench {
public:
  ProbeBench(Device &device, const Probe &probe)
      : device(device), probe(probe) {}

  Error prepare(StringRef code);
  /// Runs on the next of the copies.
  Error launch();
  Error checkOutputs();

private:
  Device &device;
  const Probe &probe;
  DeviceModule module;
  DeviceKernel kernel = nullptr;
  std::vector<DeviceMemory> inputs;
  std::vector<GuardedBuffer> outputs;
  size_t launches = 0;
};
} // namespace

Error ProbeBench::prepare(StringRef code) {
  WT_CHECK(checkFits("the probe",
                     probe.copies * (probe.input.bytes + probe.output.bytes +
                                     2 * GuardedBuffer::guardBytes),
                     "device", device.availableBytes()));
  WT_TRY(module, device.load(code));
  WT_TRY(kernel, device.findKernel(module, probe.launch.symbol));
  for (int64_t i = 0; i < probe.copies; ++i) {
    WT_TRY(inputs.emplace_back(), device.allocate(probe.input.bytes));
    WT_CHECK(forEachChunk(probe.input, [&](int64_t at, StringRef chunk) {
      return device.write(inputs.back().get() + at, chunk);
    }));
    WT_TRY(outputs.emplace_back(),
           GuardedBuffer::create(device, "its output", probe.output.bytes));
  }
  return Error::success();
}

Error ProbeBench::launch() {
  size_t copy = launches++ % inputs.size();
  std::array<char *, 4> pointers = {inputs[copy].get(), outputs[copy].data()};
  return device.launch(
      kernel, probe.launch,
      {reinterpret_cast<const char *>(pointers.data()), sizeof(pointers)});
}

Error ProbeBench::checkOutputs() {
  WT_CHECK(device.finish());
  std::string found;
  for (const auto &output : outputs) {
    WT_CHECK(output.checkGuards());
    WT_CHECK(
        forEachChunk(probe.output, [&](int64_t at, StringRef chunk) -> Error {
          found.resize(chunk.size());
          WT_CHECK(
              device.read(output.data() + at, {found.data(), found.size()}));
          if (chunk == found)
            return Error::success();
          return makeError(
              "byte {0} of its output is wrong, so its time does not count",
              at + (llvm::mismatch(chunk, found).first - chunk.begin()));
        }));
  }
  return Error::success();
}

Expected<double>
wavetune::checkAndTimeProbe(Device &device, const Probe &probe, StringRef code,
                            std::chrono::milliseconds samplingTime) {
  ProbeBench bench(device, probe);
  WT_CHECK(bench.prepare(code));
  for (int64_t i = 0; i < probe.copies; ++i)
    WT_CHECK(bench.launch());
  WT_CHECK(bench.checkOutputs());

  double best = std::numeric_limits<double>::infinity();
  auto end = std::chrono::steady_clock::now() + samplingTime;
  for (int64_t i = 0;
       i < minSamples ||
       (i < maxSamples && std::chrono::steady_clock::now() < end);
       ++i) {
    WT_TRY(double microseconds, device.time([&] { return bench.launch(); }));
    if (!(microseconds > 0))
      return makeError("the device's timer gave {0} microseconds for it",
                       microseconds);
    best = std::min(best, microseconds);
  }
  WT_CHECK(bench.checkOutputs());
  return best;
}
