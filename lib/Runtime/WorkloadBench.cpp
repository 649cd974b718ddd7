// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "WorkloadBench.h"

#include "wavetune/Runtime/HostMemory.h"

#include <cmath>

using namespace wavetune;

/// A tolerance over the variation that was seen. A few runs show less than the
/// worst, and another occupancy orders atomics differently.
static constexpr double toleranceMargin = 8;

static Error checkMemory(Device &device, const KernelWorkload &workload) {
  int64_t total = bufferBytes(workload), largest = 0;
  for (const KernelArgument &argument : workload.arguments)
    largest = std::max(largest, bufferBytes(argument));
  WT_CHECK(checkFits("it", 2 * total, "GPU", device.availableBytes()));
  return checkFits("it", total + largest, "host", availableHostBytes());
}

Expected<WorkloadBench> WorkloadBench::create(Device &device,
                                              const KernelWorkload &workload) {
  WT_CHECK(checkMemory(device, workload));
  WorkloadBench bench;
  bench.device = &device;
  for (auto [index, argument] :
       llvm::enumerate(llvm::concat<const KernelArgument>(workload.arguments,
                                                          workload.globals)))
    if (std::holds_alternative<BufferArgument>(argument.value))
      WT_CHECK(
          bench.addBuffer(argument, index, index >= workload.arguments.size()));
  return bench;
}

static int64_t bytesInUse(const BufferArgument &buffer) {
  return buffer.count * byteSize(buffer.type);
}

Error WorkloadBench::addBuffer(const KernelArgument &argument, size_t index,
                               bool isGlobal) {
  const auto &spec = std::get<BufferArgument>(argument.value);
  Buffer &buffer = buffers.emplace_back();
  buffer.name = argument.name.empty() ? "argument " + std::to_string(index + 1)
                                      : "'" + argument.name + "'";
  buffer.type = spec.type;
  buffer.tolerance = spec.tolerance;
  buffer.leastTolerance = spec.leastTolerance;
  buffer.sizeVaries = spec.mostCount != 0;
  WT_TRY(std::string bytes, initialBytes(spec, /*seed=*/index));
  auto size = int64_t(bytes.size());
  buffer.initialHash = hashOf(StringRef(bytes).take_front(bytesInUse(spec)));
  if (!isGlobal) {
    WT_TRY(buffer.live, GuardedBuffer::create(*device, buffer.name, size));
    buffer.address = buffer.live->data();
  }
  WT_TRY(buffer.initial, device->allocate(std::max<int64_t>(size, 1)));
  return device->write(buffer.initial.get(), bytes);
}

/// Inputs are copied too, so that every launch finds the caches alike.
Expected<std::string> WorkloadBench::restore(const LoadedKernel &kernel) {
  std::string arguments;
  auto append = [&](uint64_t bits, size_t size) {
    arguments.resize(llvm::alignTo(arguments.size(), size));
    arguments.append(reinterpret_cast<const char *>(&bits), size);
  };
  auto buffer = buffers.begin();
  for (const KernelArgument &argument : llvm::concat<const KernelArgument>(
           kernel.launch->arguments, kernel.launch->globals)) {
    if (const auto *scalar = std::get_if<ScalarArgument>(&argument.value)) {
      append(scalar->bits, byteSize(scalar->type));
      continue;
    }
    if (buffer == buffers.end())
      return makeError("it has more buffers than the untuned kernel");
    buffer->size = bytesInUse(std::get<BufferArgument>(argument.value));
    if (buffer->live) {
      append(llvm::bit_cast<uint64_t>(buffer->address), sizeof(void *));
      WT_CHECK(buffer->live->copyFrom(buffer->initial.get()));
    } else {
      WT_TRY(buffer->address,
             device->findVariable(*kernel.module, argument.name, buffer->size));
      WT_CHECK(
          device->copy(buffer->address, buffer->initial.get(), buffer->size));
    }
    ++buffer;
  }
  return arguments;
}

Expected<double> WorkloadBench::run(const LoadedKernel &kernel) {
  WT_TRY(std::string arguments, restore(kernel));
  const KernelWorkload &launch = *kernel.launch;
  Launch shape = {"", launch.grid, launch.block};
  uint32_t ldsBytes = std::min<int64_t>(launch.dynamicLdsBytes, UINT32_MAX);
  WT_TRY(double microseconds, device->time([&] {
    return device->launch(kernel.kernel, shape, arguments, ldsBytes);
  }));
  // A band that was left changed would be blamed on the next candidate.
  for (const Buffer &buffer : buffers)
    if (buffer.live)
      WT_CHECK(buffer.live->checkGuards());
  return microseconds;
}

Expected<std::string> WorkloadBench::read(const Buffer &buffer) const {
  std::string bytes(buffer.live ? 0 : buffer.size, 0);
  WT_CHECK(buffer.live
               ? buffer.live->read(bytes)
               : device->read(buffer.address, {bytes.data(), bytes.size()}));
  // The memory is as large as any candidate needs.
  std::string spare(bytes.size() - buffer.size, 0);
  if (!spare.empty())
    WT_CHECK(device->read(buffer.initial.get() + buffer.size,
                          {spare.data(), spare.size()}));
  if (!StringRef(bytes).ends_with(spare))
    return makeError("it writes past the end of {0}", buffer.name);
  bytes.resize(buffer.size);
  return bytes;
}

Error WorkloadBench::recordOutputs(const LoadedKernel &untuned) {
  WT_CHECK(run(untuned).takeError());
  for (Buffer &buffer : buffers) {
    WT_TRY(buffer.expected, read(buffer));
  }
  return Error::success();
}

Expected<Difference> WorkloadBench::compare(const Buffer &buffer) const {
  WT_TRY(std::string actual, read(buffer));
  return largestDifference(
      buffer.type, StringRef(buffer.expected).take_front(actual.size()),
      StringRef(actual).take_front(buffer.expected.size()));
}

bool WorkloadBench::Buffer::isWritten() const {
  return variation > 0 || hashOf(expected) != initialHash;
}

Expected<std::string>
WorkloadBench::Buffer::settleTolerance(bool isOtherWritten) {
  if (sizeVaries && !tolerance && isOtherWritten && isWritten()) {
    tolerance = HUGE_VAL;
    return name +
           " changes its size with the parameters, so it is taken for scratch "
           "and not compared; give it a tolerance to compare its start";
  }
  if (tolerance && variation > *tolerance)
    return makeError(
        "{0} differs from run to run by {1:e1}, which is more than its "
        "tolerance of {2:e1}; raise or remove the tolerance",
        name, variation, *tolerance);
  bool isGiven = tolerance.has_value();
  double limit = tolerance.value_or(
      std::max(toleranceMargin * variation, isWritten() ? leastTolerance : 0));
  tolerance = limit;
  if (limit == 0)
    return "";
  if (isGiven)
    return llvm::formatv("{0} is compared within the given tolerance of {1:e1}",
                         name, limit)
        .str();
  if (limit == leastTolerance)
    return llvm::formatv("{0} is compared within {1:e1}, since parameters may "
                         "change the order of a sum",
                         name, limit)
        .str();
  if (std::isinf(limit))
    return makeError("the NaNs or infinities of {0} differ from run to run, so "
                     "no candidate can be checked; give it realistic inputs",
                     name);
  if (limit >= 1)
    return makeError("{0} differs from run to run by {1:e1}, which is too much "
                     "to check a candidate by; give it a tolerance",
                     name, variation);
  return llvm::formatv("{0} differs from run to run by {1:e1}, so it is "
                       "compared within {2:e1}",
                       name, variation, limit)
      .str();
}

Expected<Calibration> WorkloadBench::calibrate(const LoadedKernel &untuned) {
  for (int i = 1; i < calibrationRuns; ++i) {
    WT_CHECK(run(untuned).takeError());
    for (Buffer &buffer : buffers) {
      WT_TRY(Difference difference, compare(buffer));
      buffer.variation = std::max(buffer.variation, difference.size);
    }
  }
  Calibration result;
  bool writesAny = false;
  bool isFixedWritten = llvm::any_of(buffers, [](const Buffer &buffer) {
    return !buffer.sizeVaries && buffer.isWritten();
  });
  for (Buffer &buffer : buffers) {
    WT_TRY(std::string note, buffer.settleTolerance(isFixedWritten));
    if (!note.empty())
      result.notes.push_back(note);
    result.tolerances.push_back(buffer.tolerance.value_or(0));
    if (!buffer.isWritten())
      continue;
    writesAny = true;
    if (int64_t nans = countNans(buffer.type, buffer.expected))
      result.notes.push_back(
          llvm::formatv("the untuned kernel leaves NaN in {0} of the elements "
                        "of {1}; check that its inputs are realistic",
                        nans, buffer.name));
  }
  if (!writesAny)
    result.notes.emplace_back(
        "the untuned kernel changes no buffer, so there is no output to "
        "compare; check that its inputs are realistic");
  return result;
}

Error WorkloadBench::check(const LoadedKernel &kernel) {
  WT_CHECK(run(kernel).takeError());
  for (const Buffer &buffer : buffers) {
    WT_TRY(Difference difference, compare(buffer));
    double tolerance = buffer.tolerance.value_or(0);
    if (difference.size > tolerance)
      return makeError(
          "wrong output: element {0} of {1} is {2}, where the untuned kernel "
          "gave {3} (off by {4:e1}; the buffer's tolerance is {5:e1})",
          difference.index, buffer.name, difference.actual, difference.expected,
          difference.size, tolerance);
  }
  return Error::success();
}
