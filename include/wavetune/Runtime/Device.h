// Something that runs kernels: the CPU that we are on, or a GPU.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_RUNTIME_DEVICE_H
#define WAVETUNE_RUNTIME_DEVICE_H

#include "wavetune/Target/DeviceName.h"
#include "wavetune/Target/Launch.h"
#include "wavetune/Target/Target.h"

#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/Support/JSON.h"

#include <functional>
#include <memory>

namespace wavetune {

/// Who a device is.
struct DeviceInfo {
  Target target;
  std::string name;
  /// The runtime and its version. A stand-in says here that it is one.
  std::string runtime;
  /// The product's name, as a safe file stem.
  std::string stem = "";
  /// The `Identity` of every GPU that the runtime lists, in its order.
  llvm::json::Array gpus = {};
  /// The same in every process of the machine, however it numbers the GPUs.
  std::string id = "host";

  bool isStandIn() const { return namesStandIn(runtime); }
};

/// Device memory, which only the device's own members may read and write.
using DeviceMemory = std::unique_ptr<char, std::function<void(char *)>>;
/// Loaded code.
using DeviceModule = std::unique_ptr<void, std::function<void(void *)>>;
/// A kernel, which lives as long as its module.
using DeviceKernel = void *;

/// A device must outlive its memory and its modules.
class Device {
public:
  virtual ~Device() = default;

  virtual const DeviceInfo &describe() const = 0;
  /// The memory that can still be allocated.
  virtual Expected<int64_t> availableBytes() = 0;

  /// The memory is aligned to 256 bytes.
  virtual Expected<DeviceMemory> allocate(int64_t bytes) = 0;
  virtual Error write(char *to, StringRef bytes) = 0;
  virtual Error read(const char *from, llvm::MutableArrayRef<char> bytes) = 0;
  /// Copies within the device, ahead of whatever is queued later.
  virtual Error copy(char *to, const char *from, int64_t bytes) = 0;

  /// `code` is an AMD code object, or a shared library for the host.
  virtual Expected<DeviceModule> load(StringRef code) = 0;
  virtual Expected<DeviceKernel> findKernel(const DeviceModule &module,
                                            const std::string &symbol) = 0;
  /// The memory of a variable of the code, which must have `bytes`.
  virtual Expected<char *> findVariable(const DeviceModule &,
                                        const std::string &symbol,
                                        int64_t /*bytes*/) {
    return makeError("the variable '{0}' cannot be set on this device", symbol);
  }

  /// Queues a kernel. `arguments` are laid out as a C struct of them would be.
  virtual Error launch(DeviceKernel kernel, const Launch &shape,
                       StringRef arguments, uint32_t dynamicLdsBytes = 0) = 0;
  /// Waits for all that is queued.
  virtual Error finish() = 0;
  /// The microseconds that the device spends on what `work` launches. It may be
  /// called more than once.
  virtual Expected<double> time(llvm::function_ref<Error()> work) = 0;
};

/// `auto`, `host` or `hip[:N]`.
struct DeviceName {
  static Expected<DeviceName> parse(StringRef name);

  enum Kind : uint8_t { Auto, Host, Hip } kind;
  int index = 0;
};

/// Opens a DeviceName. `auto` is the host only where the machine has no AMD
/// GPU; one that is there but cannot be used is an error.
Expected<std::unique_ptr<Device>> openDevice(StringRef name);

Expected<std::unique_ptr<Device>> openHostDevice();
Expected<std::unique_ptr<Device>> openHipDevice(int index);

} // namespace wavetune

#endif // WAVETUNE_RUNTIME_DEVICE_H
