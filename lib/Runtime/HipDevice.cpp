// An AMD GPU, driven through HIP's module interface on the null stream.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "HipLibrary.h"
#include "wavetune/Runtime/Device.h"
#include "wavetune/Target/Kfd.h"

#include "llvm/Support/Endian.h"

#include <unistd.h>

using namespace wavetune;

namespace {

/// What is used of a `hipDeviceProp_t`.
struct Properties {
  std::string name;
  std::string arch;
  int64_t memoryBytes;
  int multiProcessors;
  unsigned pciDomain, pciBus, pciDevice;
};

class HipDevice final : public Device {
public:
  HipDevice(const HipLibrary &hip, DeviceInfo info, int64_t memoryBytes)
      : hip(hip), info(std::move(info)), memoryBytes(memoryBytes) {}

  const DeviceInfo &describe() const override { return info; }

  Expected<int64_t> availableBytes() override {
    size_t available = memoryBytes, total = 0;
    if (hip.memGetInfo.address)
      WT_CHECK(hip.call(hip.memGetInfo, &available, &total));
    return int64_t(available);
  }

  Expected<DeviceMemory> allocate(int64_t bytes) override {
    void *memory = nullptr;
    WT_CHECK(hip.call(hip.malloc, &memory, bytes));
    return DeviceMemory(static_cast<char *>(memory),
                        [this](char *start) { release(hip.free, start); });
  }

  Error write(char *to, StringRef bytes) override {
    return hip.call(hip.memcpy, to, bytes.begin(), bytes.size(),
                    hip::memcpyHostToDevice);
  }

  Error read(const char *from, llvm::MutableArrayRef<char> bytes) override {
    return hip.call(hip.memcpy, bytes.data(), from, bytes.size(),
                    hip::memcpyDeviceToHost);
  }

  Error copy(char *to, const char *from, int64_t bytes) override {
    return hip.call(hip.memcpy, to, from, bytes, hip::memcpyDeviceToDevice);
  }

  Expected<DeviceModule> load(StringRef code) override {
    // HIP takes no size, and may read the image for as long as it is loaded.
    if (!code.starts_with("\177ELF") && !code.starts_with("__CLANG_OFFLOAD"))
      return makeError("the code is not an AMD code object");
    auto image = std::make_shared<std::string>(code);
    void *module = nullptr;
    WT_CHECK(hip.call(hip.moduleLoadData, &module, image->data()));
    return DeviceModule(module, [this, image](void *loaded) {
      release(hip.moduleUnload, loaded);
    });
  }

  Expected<DeviceKernel> findKernel(const DeviceModule &module,
                                    const std::string &symbol) override {
    void *kernel = nullptr;
    WT_CHECK(withContext("the kernel '" + symbol + "'",
                         hip.call(hip.moduleGetFunction, &kernel, module.get(),
                                  symbol.c_str())));
    return kernel;
  }

  Error launch(DeviceKernel kernel, const Launch &shape, StringRef arguments,
               uint32_t dynamicLdsBytes) override {
    size_t size = arguments.size();
    std::array<void *, 5> extra = {
        llvm::bit_cast<void *>(hip::launchBufferPointer),
        const_cast<char *>(arguments.begin()),
        llvm::bit_cast<void *>(hip::launchBufferSize), &size,
        llvm::bit_cast<void *>(hip::launchEnd)};
    return hip.call(hip.moduleLaunchKernel, kernel, shape.grid[0],
                    shape.grid[1], shape.grid[2], shape.block[0],
                    shape.block[1], shape.block[2], dynamicLdsBytes,
                    /*stream*/ nullptr, /*kernelParams*/ nullptr, extra.data());
  }

  Error finish() override {
    if (!releaseFailure.empty())
      return llvm::createStringError(std::exchange(releaseFailure, ""));
    return hip.call(hip.deviceSynchronize);
  }

  Expected<double> time(llvm::function_ref<Error()> work) override {
    WT_CHECK(record(start));
    WT_CHECK(work());
    WT_CHECK(record(stop));
    WT_CHECK(hip.call(hip.eventSynchronize, stop.get()));
    float milliseconds = 0;
    WT_CHECK(
        hip.call(hip.eventElapsedTime, &milliseconds, start.get(), stop.get()));
    return 1e3 * milliseconds;
  }

private:
  using Event = std::unique_ptr<void, std::function<void(void *)>>;

  Error record(Event &event) {
    if (!event) {
      void *created = nullptr;
      WT_CHECK(hip.call(hip.eventCreate, &created));
      event = Event(created, [this](void *e) { release(hip.eventDestroy, e); });
    }
    return hip.call(hip.eventRecord, event.get(), /*stream*/ nullptr);
  }

  /// A destructor cannot fail, so the next `finish` does.
  void release(const HipFunction<void *> &function, void *handle) {
    if (Error error = hip.call(function, handle))
      releaseFailure = llvm::toString(std::move(error));
  }

  HipLibrary hip;
  DeviceInfo info;
  int64_t memoryBytes;
  std::string releaseFailure;
  Event start, stop;
};

} // namespace

static Expected<Properties> readProperties(const HipLibrary &hip, int index) {
  // Room to spare, in case a later release adds fields.
  std::vector<char> raw(4 * hip.layout.size);
  WT_CHECK(hip.call(hip.getProperties, raw.data(), index));
  auto text = [&](size_t offset) {
    return StringRef(&raw[offset], hip::nameSize).split('\0').first.str();
  };
  auto word = [&](size_t offset) {
    return llvm::support::endian::read32le(&raw[offset]);
  };
  const hip::PropertyLayout &at = hip.layout;
  return Properties{
      text(at.name),
      text(at.gcnArchName),
      int64_t(llvm::support::endian::read64le(&raw[at.totalGlobalMem])),
      int(word(at.multiProcessorCount)),
      word(at.pciDomainId),
      word(at.pciBusId),
      word(at.pciDeviceId)};
}

static Expected<Target> identify(const Properties &properties) {
  WT_TRY(Target target, Target::parse(properties.arch));
  WT_TRY(std::vector<KfdNode> nodes, readKfdNodes(sysfsRoot()));
  // The partitions of one GPU are all alike, so any of them will do.
  for (const KfdNode &node : nodes)
    if (node.isGpu() && node.isAt(properties.pciDomain, properties.pciBus,
                                  properties.pciDevice))
      return target.withCounts(node.numCu(), node.numXcd());
  // On RDNA, HIP counts CUs or pairs of them, depending on a mode.
  const Processor *processor = target.processor();
  if (processor && processor->isCdna() && properties.multiProcessors > 0)
    return target.withCounts(properties.multiProcessors, std::nullopt);
  return target;
}

static Expected<std::string> describeRuntime(const HipLibrary &hip,
                                             StringRef deviceName) {
  int version = 0;
  WT_CHECK(hip.call(hip.runtimeGetVersion, &version));
  bool standIn = deviceName.contains_insensitive("stand-in");
  return llvm::formatv("HIP {0}.{1}.{2}{3}", version / 10000000,
                       version / 100000 % 100, version % 100000,
                       standIn ? " (stand-in)" : "")
      .str();
}

/// What to do about a runtime that loads but sees no GPU.
static StringRef cureForNoDevice() {
  if (access("/dev/kfd", F_OK) != 0)
    return "/dev/kfd is missing, so load the amdgpu driver, or start the "
           "container with --device /dev/kfd --device /dev/dri";
  if (access("/dev/kfd", R_OK | W_OK) != 0)
    return "/dev/kfd may not be opened, so join the group that owns it "
           "(usually 'render') and log in again";
  return "check HIP_VISIBLE_DEVICES and ROCR_VISIBLE_DEVICES, and that "
         "rocminfo lists the GPU";
}

static Expected<int> countDevices(const HipLibrary &hip) {
  WT_CHECK(hip.call(hip.init, 0));
  int count = 0;
  WT_CHECK(hip.call(hip.getDeviceCount, &count));
  if (count < 1)
    return makeError("it counts no device");
  return count;
}

Expected<std::unique_ptr<Device>> wavetune::openHipDevice(int index) {
  WT_TRY(HipLibrary hip, HipLibrary::load());
  Expected<int> count = countDevices(hip);
  if (!count)
    return makeError("HIP finds no GPU: {0}; {1}",
                     llvm::toString(count.takeError()), cureForNoDevice());
  if (index >= *count)
    return makeError("there is no device hip:{0}; the last one is hip:{1}",
                     index, *count - 1);
  WT_CHECK(hip.call(hip.setDevice, index));
  WT_TRY(Properties properties, readProperties(hip, index));
  WT_TRY(Target target, identify(properties));
  WT_TRY(std::string runtime, describeRuntime(hip, properties.name));
  return std::make_unique<HipDevice>(
      hip, DeviceInfo{target, properties.name, runtime},
      properties.memoryBytes);
}
