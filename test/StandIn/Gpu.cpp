// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Gpu.h"
#include "Settings.h"

#include <cstring>
#include <fcntl.h>
#include <unistd.h>

using namespace wavetune;
using namespace wavetune::standin;

Gpu::Gpu()
    : devices(number("DEVICES", 1)),
      totalBytes(size_t(number("MEMORY_MB", 4096)) << 20),
      arch(setting("ARCH", "gfx942:sramecc+:xnack-")),
      target(llvm::ExitOnError("stand-in: ")(Target::parse(arch))) {}

Gpu &Gpu::get() {
  static Gpu gpu;
  return gpu;
}

Status Gpu::refuse(Status status, const llvm::Twine &reason) {
  lastReason = ("stand-in: " + reason).str();
  return status;
}

Status Gpu::enter(StringRef name) {
  static const std::string failing = setting("FAIL");
  if (name == failing)
    return refuse(Unknown, "injected failure");
  if (devices == 0)
    return refuse(NoDevice, "no ROCm-capable device is detected");
  if (stickyFault)
    return refuse(stickyFault, "an illegal memory access was encountered");
  return Success;
}

Status Gpu::fillProperties(void *properties, const hip::PropertyLayout &layout,
                           int device) {
  if (device < 0 || device >= devices)
    return refuse(InvalidDevice, "invalid device ordinal");
  auto *bytes = static_cast<char *>(properties);
  auto put = [&](size_t offset, auto value) {
    std::memcpy(bytes + offset, &value, sizeof(value));
  };
  std::memset(bytes, 0, layout.size);
  llvm::copy(StringRef("HIP stand-in (scripted times)"), bytes + layout.name);
  llvm::copy(arch, bytes + layout.gcnArchName);
  put(layout.totalGlobalMem, totalBytes);
  put(layout.multiProcessorCount, number("MULTIPROCESSORS", 304));
  put(layout.pciDomainId, 1);
  put(layout.pciBusId, pciPlace(device).first);
  put(layout.pciDeviceId, 2);
  return Success;
}

Status Gpu::allocate(void **memory, size_t bytes) {
  if (bytes > totalBytes - usedBytes)
    return refuse(OutOfMemory, "out of memory");
  *memory = std::aligned_alloc(256, llvm::alignTo(bytes + 1, 256));
  if (!*memory)
    return refuse(OutOfMemory, "out of memory");
  allocations[static_cast<char *>(*memory)] = bytes;
  usedBytes += bytes;
  return Success;
}

Status Gpu::free(void *memory) {
  auto found = allocations.find(static_cast<char *>(memory));
  if (found == allocations.end())
    return refuse(InvalidValue, "the pointer was not allocated");
  usedBytes -= found->second;
  allocations.erase(found);
  std::free(memory);
  return Success;
}

bool Gpu::isAllocated(const void *start, size_t bytes) const {
  const auto *first = static_cast<const char *>(start);
  auto after = allocations.upper_bound(first);
  if (after == allocations.begin())
    return false;
  auto [base, size] = *std::prev(after);
  return size_t(first - base) + bytes <= size;
}

/// The fault for the module that is being loaded.
static std::string nextFault() {
  // The file outlives the process, which a fault often ends.
  if (std::string marker = setting("FAULT_ONCE"); !marker.empty()) {
    int file = open(marker.c_str(), O_CREAT | O_EXCL | O_WRONLY, 0666);
    if (file < 0)
      return "";
    close(file);
  }
  return setting("FAULT");
}

Status Gpu::load(Module **module, const void *image) {
  Expected<CodeObject> object = loadCodeObject(image, target);
  if (!object)
    return refuse(NoBinaryForGpu, llvm::toString(object.takeError()));
  *module = new Module{std::move(*object), nextFault(), {}};
  return Success;
}

Status Gpu::findFunction(Function **function, Module &module, StringRef name) {
  auto kernel = module.object.kernels.find(name.str());
  if (kernel == module.object.kernels.end())
    return refuse(NotFound, "named symbol not found");
  std::optional<GemmModel> model = GemmModel::fromSymbol(name);
  *function = &(
      module.functions[name.str()] = {kernel->second, model, 0, module.fault});
  if (const Processor *processor = target.processor())
    (*function)->probe = findProbeShape(*processor, name);
  if (!model)
    return Success;
  // From 20 us and 100 TFLOP/s to twice as slow, as the code's hash has it.
  double slowdown = 1 + double(module.object.hash % 1024) / 1024;
  (*function)->microseconds =
      model->step == GemmModel::Step::Reduce
          ? 5
          : slowdown * (20 + model->problem.flops() / 100e6);
  return Success;
}

void Gpu::injectFault(StringRef fault, bool isLate, char *end) {
  if (fault == "crash" || (fault == "late-crash" && isLate))
    std::abort();
  while (fault == "hang")
    pause();
  if (fault == "illegal-address")
    pendingFault = IllegalAddress;
  if (fault == "overrun" && isAllocated(end, 1))
    *end = 0;
}

using GemmPointers = std::array<char *, 4>;

void Gpu::runGemm(const Function &function, const GemmModel &model,
                  StringRef arguments) {
  GemmPointers pointers = {};
  std::memcpy(static_cast<void *>(pointers.data()), arguments.begin(),
              sizeof(pointers));
  for (auto [pointer, bytes] : llvm::zip_equal(pointers, model.extents()))
    if (!isAllocated(pointer, bytes) ||
        !llvm::isAddrAligned(llvm::Align(16), pointer))
      pendingFault = IllegalAddress;
  if (pendingFault)
    return;
  if (!timing && function.fault != "idle")
    model.run(pointers, target.fp8());
  char *end = pointers[2] + model.problem.cBytes();
  if (function.fault == "wrong")
    end[-1] ^= 0x10;
  injectFault(function.fault, timing, end);
  clockMicroseconds += function.microseconds;
}

Status Gpu::launch(Function &function, const Dispatch &dispatch) {
  const KernelInfo &info = function.info;
  const auto &[grid, block, dynamicLdsBytes, arguments] = dispatch;
  for (auto [blocks, threads] : llvm::zip_equal(grid, block))
    if (blocks * threads == 0 || blocks * threads > UINT32_MAX)
      return refuse(InvalidValue, "the grid is empty or too large");
  if (block[0] * block[1] * block[2] > info.maxBlockSize ||
      block != info.requiredBlock.value_or(block))
    return refuse(InvalidValue, "the kernel was not built for this block size");
  if (const Processor *processor = target.processor();
      processor &&
      info.ldsBytes + dynamicLdsBytes > uint64_t(processor->ldsBytes))
    return refuse(InvalidValue, "the block needs more LDS than there is");
  if (arguments.size() != info.argumentBytes ||
      (function.model && arguments.size() != sizeof(GemmPointers)))
    return refuse(InvalidValue, "the arguments have the wrong size");
  if (function.model)
    runGemm(function, *function.model, arguments);
  else if (function.probe)
    runProbe(function, *function.probe, dispatch);
  else
    runScript(function, dispatch);
  return Success;
}
