// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "GemmBench.h"

#include "wavetune/Runtime/HostMemory.h"

using namespace wavetune;

static Error checkMemory(Device &device, const GemmProblem &p) {
  // One set of operands is for checking, and at least one for timing.
  int64_t runs = GemmReference::runsNeeded(p);
  int64_t onDevice =
      (runs + 1) * (p.aBytes() + p.biasBytes()) +
      2 * (p.bBytes() + p.cBytes()) +
      2 * (2 + runs * (p.bias ? 2 : 1)) * GuardedBuffer::guardBytes;
  int64_t onHost = GemmReference::bytesNeeded(p) + 2 * runs * p.cBytes() +
                   std::max(p.aBytes(), p.bBytes());
  if (device.describe().target.isHost())
    onHost += onDevice;
  else
    WT_CHECK(
        checkFits("the problem", onDevice, "GPU", device.availableBytes()));
  return checkFits("the problem", onHost, "host", availableHostBytes());
}

GemmBench::GemmBench(Device &device, const GemmProblem &problem)
    : device(device), problem(problem),
      reference(problem, device.describe().target.fp8()) {}

Expected<std::unique_ptr<GemmBench>>
GemmBench::create(Device &device, const GemmProblem &problem) {
  WT_CHECK(problem.verifySizes());
  WT_CHECK(problem.verifyEpilogue());
  WT_CHECK(checkMemory(device, problem));
  auto bench = std::make_unique<GemmBench>(device, problem);
  WT_CHECK(bench->makeCheckBuffers());
  WT_CHECK(bench->makeTimingBuffers());
  return bench;
}

Expected<GemmBench::Input> GemmBench::upload(StringRef name, StringRef bytes) {
  WT_TRY(GuardedBuffer buffer,
         GuardedBuffer::create(device, name, int64_t(bytes.size())));
  WT_CHECK(device.write(buffer.data(), bytes));
  return Input{std::move(buffer), hashOf(bytes)};
}

Error GemmBench::makeCheckBuffers() {
  for (int index = 0; index < GemmReference::runsNeeded(problem); ++index) {
    CheckRun &run = checkRuns.emplace_back();
    WT_TRY(run.a, upload("A", reference.a(index)));
    if (problem.bias) {
      WT_TRY(run.bias, upload("the bias", reference.bias(index)));
    }
    run.initialC = reference.initialC(index);
  }
  WT_TRY(checkB, upload("B", reference.b()));
  WT_TRY(checkC, GuardedBuffer::create(device, "C", problem.cBytes()));
  readBack.reserve(std::max(problem.aBytes(), problem.bBytes()));
  return Error::success();
}

Error GemmBench::makeTimingBuffers() {
  if (!device.describe().target.isHost()) {
    int64_t setBytes = RandomBuffers::strideFor(problem.aBytes()) +
                       RandomBuffers::strideFor(problem.bBytes()) +
                       RandomBuffers::strideFor(problem.cBytes());
    int64_t wanted = llvm::divideCeilSigned(rotationBytes, setBytes);
    // Half of the memory is left for workspaces.
    WT_TRY(int64_t available, device.availableBytes());
    coldCaches = wanted == 1 || wanted * setBytes <= available / 2;
    copies = coldCaches ? wanted : 1;
  }
  WT_TRY(timingA, RandomBuffers::create(device, problem.aType, problem.aBytes(),
                                        copies));
  WT_TRY(timingB, RandomBuffers::create(device, problem.bType, problem.bBytes(),
                                        copies));
  WT_TRY(timingC, RandomBuffers::create(device, problem.cType, problem.cBytes(),
                                        copies));
  if (problem.bias) {
    WT_TRY(timingBias, RandomBuffers::create(device, problem.cType,
                                             problem.biasBytes(), copies));
  }
  return Error::success();
}

Expected<GemmBench::Loaded> GemmBench::load(const Candidate &candidate) {
  Loaded loaded;
  WT_TRY(loaded.module, device.load(candidate.code));
  for (const Launch &launch : candidate.plan.launches) {
    WT_TRY(DeviceKernel kernel,
           device.findKernel(loaded.module, launch.symbol));
    loaded.launches.emplace_back(kernel, launch);
  }
  int64_t bytes = candidate.plan.workspaceBytes;
  WT_CHECK(
      checkFits("the workspace", bytes, "device", device.availableBytes()));
  WT_TRY(loaded.workspace,
         GuardedBuffer::create(device, "the workspace", bytes));
  return loaded;
}

Error GemmBench::launch(const Loaded &loaded, char *a, char *b, char *c,
                        char *bias) {
  std::array pointers = {a, b, c, loaded.workspace.data(), bias};
  StringRef arguments(reinterpret_cast<const char *>(pointers.data()),
                      pointerCountOf(problem) * sizeof(char *));
  for (const auto &[kernel, shape] : loaded.launches)
    WT_CHECK(device.launch(kernel, shape, arguments));
  return Error::success();
}

Error GemmBench::checkUnchanged(const Input &input, StringRef name) {
  WT_CHECK(input.buffer.read(readBack));
  if (hashOf(readBack) != input.hash)
    return makeError("the kernel wrote to its input {0}", name);
  return Error::success();
}

Error GemmBench::runOnce(const Loaded &loaded, CheckRun &run) {
  WT_CHECK(device.write(checkC.data(), run.initialC));
  WT_CHECK(launch(loaded, run.a.buffer.data(), checkB.buffer.data(),
                  checkC.data(),
                  problem.bias ? run.bias.buffer.data() : nullptr));
  WT_CHECK(device.finish());
  WT_CHECK(loaded.workspace.checkGuards());
  WT_CHECK(checkUnchanged(run.a, "A"));
  WT_CHECK(checkUnchanged(checkB, "B"));
  if (problem.bias)
    WT_CHECK(checkUnchanged(run.bias, "bias"));
  return checkC.read(run.output);
}

Error GemmBench::checkOutput() {
  std::vector<Hash> hashes;
  for (const CheckRun &run : checkRuns)
    hashes.push_back(hashOf(run.output));
  if (hashes != rightOutputs)
    WT_CHECK(
        reference.check(checkRuns.front().output, checkRuns.back().output));
  rightOutputs = hashes;
  return Error::success();
}

Error GemmBench::admit(const Candidate &candidate) {
  WT_TRY(Loaded loaded, load(candidate));
  for (CheckRun &run : checkRuns)
    WT_CHECK(runOnce(loaded, run));
  WT_CHECK(checkOutput());
  admitted.push_back(std::move(loaded));
  return Error::success();
}

Expected<double> GemmBench::timeRuns(size_t index, int runs) {
  if (index >= admitted.size())
    return makeError("only a candidate that has been checked can be timed");
  return device.time([&]() -> Error {
    for (int run = 0; run < runs; ++run) {
      WT_CHECK(launch(admitted[index], timingA.copy(nextCopy),
                      timingB.copy(nextCopy), timingC.copy(nextCopy),
                      timingBias.copy(nextCopy)));
      if (++nextCopy == copies)
        nextCopy = 0;
    }
    return Error::success();
  });
}

Expected<Timing> GemmBench::time(std::optional<double> toBeatMicroseconds) {
  auto stopwatch = [&](size_t index, int runs) {
    return timeRuns(index, runs);
  };
  WT_TRY(Timing timing, timeAlone(stopwatch, toBeatMicroseconds));
  timing.coldCaches = coldCaches;
  return timing;
}

Expected<std::vector<Timing>> GemmBench::race() {
  auto stopwatch = [&](size_t index, int runs) {
    return timeRuns(index, runs);
  };
  WT_TRY(std::vector<Timing> timings,
         timeInterleaved(stopwatch, admitted.size()));
  for (Timing &timing : timings)
    timing.coldCaches = coldCaches;
  return timings;
}
