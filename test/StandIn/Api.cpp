// The entry points for devices, modules and launches.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Call.h"
#include "Settings.h"

using namespace wavetune;
using namespace wavetune::standin;

/// The argument buffer in the `extra` list of a launch.
static StringRef findArguments(void **extra) {
  const char *buffer = nullptr;
  size_t size = 0;
  for (; extra && size_t(extra[0]) != hip::launchEnd; extra += 2) {
    if (size_t(extra[0]) == hip::launchBufferPointer)
      buffer = static_cast<char *>(extra[1]);
    if (size_t(extra[0]) == hip::launchBufferSize)
      size = *static_cast<size_t *>(extra[1]);
  }
  return buffer ? StringRef(buffer, size) : StringRef();
}

static std::string packArguments(const KernelInfo &info, void **params) {
  std::string packed(info.argumentBytes, 0);
  for (auto [index, argument] : llvm::enumerate(info.arguments))
    std::copy_n(static_cast<char *>(params[index]), argument.size,
                &packed[argument.offset]);
  return packed;
}

extern "C" {

const char *hipGetErrorString(int) { return Gpu::lastReason.c_str(); }

int hipInit(unsigned flags) {
  ENTER();
  return flags == 0 ? Success : gpu().refuse(InvalidValue, "flags must be 0");
}

int hipRuntimeGetVersion(int *version) {
  ENTER();
  *version = 0;
  return Success;
}

int hipGetDeviceCount(int *count) {
  ENTER();
  *count = gpu().devices;
  return Success;
}

int hipSetDevice(int device) {
  ENTER();
  if (device < 0 || device >= gpu().devices)
    return gpu().refuse(InvalidDevice, "invalid device ordinal");
  Gpu::device = device;
  return Success;
}

int hipGetDevice(int *device) {
  ENTER();
  *device = Gpu::device;
  return Success;
}

int hipGetDeviceProperties(void *properties, int device) {
  ENTER();
  return gpu().fillProperties(properties, hip::oldProperties, device);
}

int hipDeviceGetPCIBusId(char *address, int size, int device) {
  ENTER();
  auto [bus, function] = pciPlace(device);
  std::snprintf(address, size, "0001:%02x:02.%x", bus, function);
  return Success;
}

int hipDeviceGetUuid(char *uuid, int device) {
  ENTER();
  std::string digits = llvm::formatv("{0:x-16}", 0xabc000 + device);
  llvm::copy(digits, uuid);
  return Success;
}

int hipModuleLoadData(Module **module, const void *image) {
  ENTER();
  return gpu().load(module, image);
}

int hipModuleUnload(Module *module) {
  ENTER();
  if (!module)
    return gpu().refuse(InvalidHandle, "there is no such module");
  Status status = gpu().wait();
  --gpu().liveModules;
  for (void *variable : module->variables)
    gpu().memory.release(variable, /*isRegistered=*/true);
  delete module;
  return status;
}

int hipModuleGetFunction(Function **function, Module *module,
                         const char *name) {
  ENTER(name);
  if (!module)
    return gpu().refuse(InvalidHandle, "there is no such module");
  return gpu().findFunction(function, *module, name);
}

int hipModuleGetGlobal(void **address, size_t *bytes, Module *module,
                       const char *name) {
  ENTER(name);
  if (!module || !module->object.emulator)
    return gpu().refuse(InvalidHandle, "there is no such module");
  llvm::MutableArrayRef<char> variable =
      module->object.emulator->findVariable(name);
  if (variable.empty())
    return gpu().refuse(NotFound, "named symbol not found");
  *address = variable.data();
  *bytes = variable.size();
  if (gpu().memory.registerHost(*address, *bytes))
    module->variables.push_back(*address);
  return Success;
}

int hipModuleLaunchKernel(Function *function, unsigned gridX, unsigned gridY,
                          unsigned gridZ, unsigned blockX, unsigned blockY,
                          unsigned blockZ, unsigned ldsBytes, Stream *stream,
                          void **params, void **extra) {
  ENTER(llvm::formatv("{0} {1} grid={2}x{3}x{4} block={5}x{6}x{7}",
                      nameOf(stream), function ? function->name : "null", gridX,
                      gridY, gridZ, blockX, blockY, blockZ));
  if (!function)
    return gpu().refuse(InvalidHandle, "there is no such function");
  if (params && extra)
    return gpu().refuse(InvalidValue, "the arguments are given twice");
  std::string packed = params ? packArguments(function->info, params) : "";
  return gpu().launch(
      *function,
      {{function->name, {gridX, gridY, gridZ}, {blockX, blockY, blockZ}},
       params ? packed : findArguments(extra).str(),
       ldsBytes},
      stream);
}

} // extern "C"
