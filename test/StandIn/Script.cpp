// How long each kind of kernel takes, and what goes wrong with it.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Gpu.h"
#include "Mishaps.h"
#include "Settings.h"
#include "Sleep.h"

#include "llvm/Support/Regex.h"
#include "llvm/Support/xxhash.h"

#include <cmath>
#include <cstring>
#include <random>

using namespace wavetune;
using namespace wavetune::standin;

static double toReal(StringRef name, StringRef text) {
  double value = 0;
  if (!llvm::to_float(text, value))
    llvm::ExitOnError("stand-in: ")(
        makeError("'{0}' in WAVETUNE_STANDIN_{1} is not a number", text, name));
  return value;
}

static double real(StringRef name, StringRef otherwise) {
  return toReal(name, setting(name, otherwise));
}

/// The value of the last rule in the setting `name` that fits.
static std::string applyRules(StringRef name, int occupancy, uint64_t blocks,
                              StringRef otherwise) {
  std::string rules = setting(name);
  StringRef result = otherwise;
  for (StringRef rule : llvm::split(rules, ',')) {
    auto [condition, value] = rule.split('=');
    auto [waves, grid] = condition.split('@');
    if ((waves == "*" || waves == std::to_string(occupancy)) &&
        (grid.empty() || grid == std::to_string(blocks)))
      result = value;
  }
  return result.str();
}

static std::mt19937_64 &generator() {
  static std::mt19937_64 random(number("SEED", 0));
  return random;
}

double standin::noiseFactor() {
  return std::exp(real("NOISE", "0") * std::normal_distribution()(generator()));
}

static char *pointerAt(StringRef arguments, const ArgumentInfo &argument) {
  char *pointer = nullptr;
  std::memcpy(static_cast<void *>(&pointer),
              arguments.begin() + argument.offset, sizeof(pointer));
  return pointer;
}

static void trace(const KernelInfo &info, const Dispatch &dispatch) {
  std::string path = setting("TRACE");
  if (path.empty())
    return;
  std::error_code code;
  llvm::raw_fd_ostream out(path, code, llvm::sys::fs::OF_Append);
  out << llvm::formatv("grid={0:$[x]} block={1:$[x]} lds={2}",
                       llvm::iterator_range(dispatch.launch.grid),
                       llvm::iterator_range(dispatch.launch.block),
                       dispatch.dynamicLdsBytes);
  for (const ArgumentInfo &argument : info.arguments) {
    StringRef bytes =
        argument.isBuffer && pointerAt(dispatch.arguments, argument)
            ? StringRef(pointerAt(dispatch.arguments, argument), 8)
            : StringRef(dispatch.arguments)
                  .substr(argument.offset, argument.size);
    out << (argument.isBuffer ? " buffer=" : " scalar=")
        << llvm::toHex(bytes, /*LowerCase=*/true);
  }
  out << "\n";
}

static void addToFloat(llvm::MutableArrayRef<char> buffer, size_t index,
                       float term) {
  float value = 0;
  if ((index + 1) * sizeof(value) > buffer.size())
    return;
  std::memcpy(&value, &buffer[index * sizeof(value)], sizeof(value));
  value += term;
  std::memcpy(&buffer[index * sizeof(value)], &value, sizeof(value));
}

static void disturbOutput(llvm::MutableArrayRef<char> buffer, StringRef fault) {
  if (double jitter = real("JITTER", "0"); jitter > 0)
    for (size_t i = 1; i < buffer.size() / sizeof(float); ++i)
      addToFloat(
          buffer, i,
          float(std::uniform_real_distribution(0.0, jitter)(generator())));
  if (fault == "wrong" || fault == "nan")
    addToFloat(buffer, 1, fault == "nan" ? NAN : 1);
}

static bool isRestored(ArrayRef<char> buffer) {
  static std::map<const char *, uint64_t> firstSeen;
  uint64_t hash = llvm::xxh3_64bits(StringRef(buffer.data(), buffer.size()));
  return firstSeen.try_emplace(buffer.data(), hash).first->second == hash;
}

/// The runner puts a buffer in the middle of its allocation, between guards.
llvm::MutableArrayRef<char> Gpu::bufferAt(char *pointer) const {
  const Memory::Block &block = *memory.find(pointer, 1);
  return {pointer, block.bytes - std::min(block.bytes,
                                          2 * size_t(pointer - block.start))};
}

void Gpu::runUsersKernel(Function &function, const Dispatch &dispatch) {
  llvm::MutableArrayRef<char> first;
  for (const ArgumentInfo &argument : function.info.arguments) {
    if (!argument.isBuffer)
      continue;
    char *pointer = pointerAt(dispatch.arguments, argument);
    // Triton passes null for the scratch space that a kernel does not use.
    if (!pointer)
      continue;
    if (!isAllocated(pointer, 8))
      pendingFault = IllegalAddress;
    else if (!first.data())
      first = bufferAt(pointer);
  }
  if (!setting("EXPECT_RESTORED").empty() && !isRestored(first))
    pendingFault = IllegalAddress;
  if (pendingFault)
    return;
  trace(function.info, dispatch);

  auto [x, y, z] = dispatch.launch.grid;
  uint64_t blocks = uint64_t(x) * y * z;
  int occupancy = function.info.occupancy;
  std::string fault = applyRules("FAULTS", occupancy, blocks, function.fault);
  if (fault != "idle")
    execute(function, dispatch);
  disturbOutput(first, fault);
  injectFault(fault, /*isLate=*/++function.launches > 2, first.end());
  double factor =
      toReal("FACTORS", applyRules("FACTORS", occupancy, blocks, "1"));
  clockMicroseconds += real("TIME", "100") * factor * noiseFactor();
}

double standin::gemmMicroseconds(StringRef name, uint64_t hash) {
  SmallVector<StringRef> sizes;
  if (!llvm::Regex("^gemm_.*_g([0-9]+)_m([0-9]+)[to0-9]*_n([0-9]+)_k([0-9]+)")
           .match(name, &sizes))
    return 0;
  if (name.ends_with("_reduce"))
    return 5;
  double flops = 2;
  for (StringRef size : llvm::drop_begin(sizes))
    flops *= toReal("", size);
  // From 20 us and 100 TFLOP/s to twice as slow, as the code's hash has it.
  return (1 + double(hash % 1024) / 1024) * (20 + flops / 100e6);
}

/// Bytes or operations in a microsecond: round figures of no real chip.
static double scriptedRate(const AmdProbeShape &shape) {
  if (shape.kind == Probe::Memory)
    return shape.copies ? 3000e3 : 4000e3;
  if (shape.kind == Probe::Vector)
    return 400e6 / byteSize(shape.type);
  return (shape.matrix->size == 16 ? 2000e6 : 1600e6) / byteSize(shape.type);
}

void Gpu::runGenerated(Function &function, const Dispatch &dispatch) {
  for (const ArgumentInfo &argument : function.info.arguments)
    if (argument.isBuffer &&
        !llvm::isAddrAligned(llvm::Align(16),
                             pointerAt(dispatch.arguments, argument)))
      pendingFault = IllegalAddress;
  bool executes = function.fault != "idle" && (!timing || !function.launches);
  if (executes)
    execute(function, dispatch);
  if (pendingFault)
    return;
  if (executes && function.fault == "wrong")
    function.outputEnd[-1] ^= 0x10;
  injectFault(function.fault, timing, function.outputEnd);
  ++function.launches;
  if (const std::optional<AmdProbeShape> &probe = function.probe) {
    if (!function.plan)
      function.plan =
          probe->plan(dispatch.launch.grid[0], probe->fullIterations());
    clockMicroseconds += function.plan->work / scriptedRate(*probe) *
                         driftFactor() * noiseFactor();
    return;
  }
  sleepThrough(function.microseconds);
  clockMicroseconds += function.microseconds * driftFactor();
}
