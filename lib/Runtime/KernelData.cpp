// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "KernelData.h"

#include "wavetune/Core/Npy.h"

#include "llvm/ADT/Sequence.h"

#include <cmath>
#include <cstring>
#include <random>

using namespace wavetune;
using enum ElementType;

/// Holds every 64-bit integer exactly.
using Value = long double;
static_assert(std::numeric_limits<Value>::digits >= 64);

static Value valueAt(ElementType type, StringRef bytes, int64_t index) {
  int size = byteSize(type);
  uint64_t bits = 0;
  std::memcpy(&bits, bytes.begin() + index * size, size);
  if (type == F64)
    return llvm::bit_cast<double>(bits);
  if (type == F32)
    return llvm::bit_cast<float>(uint32_t(bits));
  if (!isInteger(type))
    return decode(bits, type, Fp8Kind::None);
  if (llvm::is_contained({I8, I16, I32, I64}, type))
    return llvm::SignExtend64(bits, 8 * size);
  return bits;
}

static int64_t countOf(ElementType type, StringRef bytes) {
  return int64_t(bytes.size()) / byteSize(type);
}

/// Maps 64 random bits to the bits of an element from `low` to `high`.
static uint64_t randomElement(const BufferArgument &buffer, uint64_t random) {
  Value fraction = Value(random) * 0x1p-64L;
  Value low = buffer.low, high = buffer.high;
  if (isInteger(buffer.type)) {
    Value value = std::min(low + std::floor(fraction * (high - low + 1)), high);
    return value < 0 ? uint64_t(int64_t(value)) : uint64_t(value);
  }
  auto value = double(low + fraction * (high - low));
  if (buffer.type == F64)
    return llvm::bit_cast<uint64_t>(value);
  if (buffer.type == F32)
    return llvm::bit_cast<uint32_t>(float(value));
  return encode(value, buffer.type, Fp8Kind::None);
}

int64_t wavetune::bufferBytes(const KernelArgument &argument) {
  const auto *buffer = std::get_if<BufferArgument>(&argument.value);
  return buffer ? std::max(buffer->count, buffer->mostCount) *
                      byteSize(buffer->type)
                : 0;
}

int64_t wavetune::bufferBytes(const KernelWorkload &workload) {
  int64_t bytes = 0;
  for (const KernelArgument &argument :
       llvm::concat<const KernelArgument>(workload.arguments, workload.globals))
    bytes += bufferBytes(argument);
  return bytes;
}

Expected<std::string> wavetune::initialBytes(const BufferArgument &buffer,
                                             uint64_t seed) {
  if (buffer.fill == BufferArgument::File)
    return readNpyData(buffer.file, buffer.type, buffer.count);
  int size = byteSize(buffer.type);
  int64_t count = std::max(buffer.count, buffer.mostCount);
  std::string bytes(count * size, '\0');
  if (buffer.fill == BufferArgument::Zero)
    return bytes;
  std::mt19937_64 random(seed);
  for (int64_t i = 0; i < count; ++i) {
    uint64_t bits = buffer.fill == BufferArgument::Repeated
                        ? buffer.bits
                        : randomElement(buffer, random());
    std::memcpy(&bytes[i * size], &bits, size);
  }
  return bytes;
}

static Value meanMagnitude(ElementType type, StringRef bytes) {
  Value sum = 0;
  int64_t terms = 0;
  for (int64_t i = 0, end = countOf(type, bytes); i < end; ++i)
    if (Value value = valueAt(type, bytes, i);
        std::isfinite(value) && value != 0) {
      sum += std::abs(value);
      ++terms;
    }
  return terms ? sum / terms : 1;
}

static double distance(Value expected, Value actual, Value floor) {
  if (expected == actual || (std::isnan(expected) && std::isnan(actual)))
    return 0;
  if (!std::isfinite(expected) || !std::isfinite(actual))
    return INFINITY;
  // Unequal values must not pass for equal by underflow.
  return std::max(
      double(std::abs(actual - expected) / std::max(std::abs(expected), floor)),
      std::numeric_limits<double>::min());
}

static std::string spell(ElementType type, Value value) {
  int digits = isInteger(type) ? 20 : type == F64 ? 17 : 9;
  return llvm::formatv("{0}", llvm::format("%.*Lg", digits, value));
}

Difference wavetune::largestDifference(ElementType type, StringRef expected,
                                       StringRef actual) {
  Difference worst;
  if (expected == actual)
    return worst;
  Value floor = meanMagnitude(type, expected);
  for (int64_t i = 0, end = countOf(type, expected); i < end; ++i) {
    double size =
        distance(valueAt(type, expected, i), valueAt(type, actual, i), floor);
    if (size > worst.size) {
      worst.size = size;
      worst.index = i;
    }
  }
  worst.expected = spell(type, valueAt(type, expected, worst.index));
  worst.actual = spell(type, valueAt(type, actual, worst.index));
  return worst;
}

int64_t wavetune::countNans(ElementType type, StringRef bytes) {
  if (isInteger(type))
    return 0;
  return llvm::count_if(llvm::seq(countOf(type, bytes)), [&](int64_t i) {
    return std::isnan(valueAt(type, bytes, i));
  });
}
