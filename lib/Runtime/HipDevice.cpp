// An AMD GPU, driven through HIP's module interface on the null stream.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "HipIdentity.h"
#include "wavetune/Runtime/Device.h"

#include <unistd.h>

using namespace wavetune;

namespace {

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

  Expected<char *> findVariable(const DeviceModule &module,
                                const std::string &symbol,
                                int64_t bytes) override {
    void *address = nullptr;
    size_t size = 0;
    WT_CHECK(withContext("the variable '" + symbol + "'",
                         hip.call(hip.moduleGetGlobal, &address, &size,
                                  module.get(), symbol.c_str())));
    if (int64_t(size) != bytes)
      return makeError(
          "the variable '{0}' has {1} bytes, but 'globals' gives it {2}",
          symbol, size, bytes);
    return static_cast<char *>(address);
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
      // A system fence would flush the caches inside the timed span. HIP before
      // 5.6 has none, and refuses the flag.
      if (llvm::errorToBool(hip.call(hip.eventCreateWithFlags, &created,
                                     hip::eventDisableSystemFence)))
        WT_CHECK(hip.call(hip.eventCreateWithFlags, &created, 0));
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
  if (hasWindowsGpu(sysfsRoot()))
    return "under WSL, install AMD's driver for Windows and ROCm for WSL";
  if (access("/dev/kfd", F_OK) != 0)
    return "/dev/kfd is missing, so load the amdgpu driver, or start the "
           "container with --device /dev/kfd --device /dev/dri";
  if (access("/dev/kfd", R_OK | W_OK) != 0)
    return "/dev/kfd may not be opened, so join the group that owns it "
           "(usually 'render') and log in again";
  return "check HIP_VISIBLE_DEVICES and ROCR_VISIBLE_DEVICES, and that "
         "rocminfo lists the GPU";
}

/// Partitions differ in their PCI function. GPUs that cannot be told apart get
/// one id, which only makes them take turns.
static std::string idOf(const Identity &gpu) {
  std::string id = gpu.pciAddress.empty() ? gpu.uuid : gpu.pciAddress;
  return id.empty() ? "gpu" : "gpu-" + id;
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
  std::string sysfs = sysfsRoot();
  WT_TRY(std::vector<KfdNode> nodes, readKfdNodes(sysfs));
  std::vector<Identity> gpus;
  llvm::json::Array rows;
  for (int each = 0; each < *count; ++each) {
    WT_TRY(Identity found, identifyHipDevice(hip, each, nodes, sysfs));
    rows.push_back(found.toRow());
    gpus.push_back(std::move(found));
  }
  const Identity &gpu = gpus[index];
  WT_TRY(Target target, Target::parse(gpu.target));
  WT_TRY(target, target.withCounts(gpu.numCu, gpu.numXcd));
  WT_TRY(std::string runtime, describeRuntime(hip, gpu.deviceString));
  return std::make_unique<HipDevice>(hip,
                                     DeviceInfo{target, gpu.deviceString,
                                                runtime, gpu.name,
                                                std::move(rows), idOf(gpu)},
                                     gpu.memoryBytes.value_or(0));
}
