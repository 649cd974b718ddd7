// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Buffers.h"

#include <random>

using namespace wavetune;

static constexpr char nanByte = '\xff';
/// The most elements in one copy to the device. It is odd, so that rows do not
/// repeat when a pattern does.
static constexpr int64_t patternElements = (1 << 20) + 1;

llvm::XXH128_hash_t wavetune::hashOf(StringRef bytes) {
  return llvm::xxh3_128bits(llvm::arrayRefFromStringRef(bytes));
}

static std::string formatBytes(int64_t bytes) {
  if (bytes < 1 << 30)
    return llvm::formatv("{0:f1} MiB", double(bytes) / (1 << 20));
  return llvm::formatv("{0:f1} GiB", double(bytes) / (1 << 30));
}

Error wavetune::checkFits(StringRef what, int64_t needed, StringRef memory,
                          Expected<int64_t> available) {
  if (!available)
    return available.takeError();
  if (needed <= *available)
    return Error::success();
  return makeError("{0} is too large for memory: it needs {1} of {2} memory, "
                   "and {3} is available",
                   what, formatBytes(needed), memory, formatBytes(*available));
}

static Error fill(Device &device, char *to, int64_t bytes, StringRef pattern) {
  for (int64_t done = 0; done < bytes; done += int64_t(pattern.size()))
    WT_CHECK(device.write(to + done, pattern.take_front(bytes - done)));
  return Error::success();
}

Expected<GuardedBuffer> GuardedBuffer::create(Device &device, StringRef name,
                                              int64_t bytes) {
  GuardedBuffer buffer;
  buffer.device = &device;
  buffer.name = name;
  buffer.size = bytes;
  int64_t total = bytes + 2 * guardBytes;
  WT_TRY(buffer.memory, device.allocate(total));
  WT_CHECK(fill(device, buffer.memory.get(), total,
                std::string(std::min(total, patternElements), nanByte)));
  return buffer;
}

Error GuardedBuffer::checkGuards() const {
  std::vector<char> band(guardBytes);
  for (auto [start, side] : {std::pair(memory.get(), "before the start"),
                             std::pair(data() + size, "past the end")}) {
    WT_CHECK(device->read(start, band));
    if (llvm::count(band, nanByte) != guardBytes)
      return makeError("the kernel wrote {0} of {1}", side, name);
  }
  return Error::success();
}

Error GuardedBuffer::copyFrom(const char *source) const {
  return device->copy(data(), source, size);
}

Error GuardedBuffer::read(std::string &bytes) const {
  WT_CHECK(checkGuards());
  bytes.resize(size);
  return device->read(data(), {bytes.data(), bytes.size()});
}

/// Floats from -1 to 1, or integers from all of an i8's range.
static std::string randomPattern(ElementType type, Fp8Kind fp8,
                                 int64_t elements) {
  std::minstd_rand random;
  double scale = isInteger(type) ? 127 : 1;
  std::uniform_real_distribution<double> uniform(-scale, scale);
  // Encoding is slow, so elements are drawn from a palette.
  std::array<uint32_t, 4096> palette = {};
  for (uint32_t &bits : palette)
    bits = encode(uniform(random), type, fp8);
  std::string pattern;
  size_t size = byteSize(type);
  for (int64_t i = 0; i < elements; ++i)
    pattern.append(
        reinterpret_cast<const char *>(&palette[random() % palette.size()]),
        size);
  return pattern;
}

int64_t RandomBuffers::strideFor(int64_t bytes) {
  return int64_t(llvm::alignTo(bytes, 256));
}

Expected<RandomBuffers> RandomBuffers::create(Device &device, ElementType type,
                                              int64_t bytes, int64_t copies) {
  RandomBuffers buffers;
  buffers.stride = strideFor(bytes);
  int64_t total = buffers.stride * copies;
  WT_TRY(buffers.memory, device.allocate(total));
  WT_CHECK(
      fill(device, buffers.memory.get(), total,
           randomPattern(type, device.describe().target.fp8(),
                         std::min(total / byteSize(type), patternElements))));
  return buffers;
}
