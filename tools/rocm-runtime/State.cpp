// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "State.h"

#include <cstdio>
#include <cstdlib>
#include <dlfcn.h>
#include <link.h>

using namespace wavetune;
using namespace wavetune::rocm;

Expected<Hip> Hip::load() {
  WT_TRY(HipLibrary library, HipLibrary::load());
  Hip hip = {library};
  WT_CHECK(hip.require(hip.getDevice, hip.streamCreate, hip.streamDestroy,
                       hip.streamSynchronize, hip.streamWaitEvent,
                       hip.mallocManaged, hip.memcpyAsync, hip.memset16,
                       hip.memset32, hip.hostRegister, hip.hostUnregister,
                       hip.hostGetDevicePointer, hip.getAddressRange));
  WT_CHECK(hip.call(hip.init, 0));
  return hip;
}

Expected<int> Hip::currentDevice() const {
  int device = 0;
  WT_CHECK(call(getDevice, &device));
  return device;
}

State &State::get() {
  // Never destroyed: programs unload their binaries in global destructors.
  static auto *state = new State;
  return *state;
}

/// Null if an earlier failure means that work is skipped.
Expected<const Hip *> State::open() {
  std::scoped_lock lock(mutex);
  if (!failure.empty())
    return nullptr;
  if (!hip) {
    WT_TRY(hip, Hip::load());
    // HIP came in after the program started, so its own destructors run before
    // the program's. This runs before both.
    std::atexit([] { get().close(); });
  }
  if (isClosed)
    return makeError(
        "HIP has shut down: finish GPU work before the program exits");
  return &*hip;
}

void State::close() {
  cleanUp("exit", [&](const Hip &hip) {
    std::scoped_lock lock(mutex);
    isClosed = true;
    Error error = memory.clear(hip);
    for (Binary *binary : binaries)
      error = llvm::joinErrors(std::move(error), unload(*binary));
    for (const auto &[device, streams] : std::exchange(idleStreams, {}))
      for (void *stream : streams)
        error = llvm::joinErrors(std::move(error),
                                 hip.call(hip.streamDestroy, stream));
    return error;
  });
}

/// Whether the program, or a library of it, calls `wavetuneRocmError`.
static bool importsErrorFunction() {
  auto imports = [](dl_phdr_info *object, size_t, void *) -> int {
    // This library has the name too, because it defines it.
    Dl_info self = {};
    dladdr(reinterpret_cast<void *>(&importsErrorFunction), &self);
    if (object->dlpi_addr == reinterpret_cast<ElfW(Addr)>(self.dli_fbase))
      return 0;
    ElfW(Addr) names = 0, size = 0;
    for (const auto &header : ArrayRef(object->dlpi_phdr, object->dlpi_phnum)) {
      if (header.p_type != PT_DYNAMIC)
        continue;
      for (const auto *entry = llvm::bit_cast<const ElfW(Dyn) *>(
               object->dlpi_addr + header.p_vaddr);
           entry->d_tag != DT_NULL; ++entry) {
        if (entry->d_tag == DT_STRTAB)
          names = entry->d_un.d_ptr;
        else if (entry->d_tag == DT_STRSZ)
          size = entry->d_un.d_val;
      }
    }
    // The loader makes the address absolute only where it may write it.
    if (names < object->dlpi_addr)
      names += object->dlpi_addr;
    return StringRef(llvm::bit_cast<const char *>(names), size)
        .contains("wavetuneRocmError");
  };
  return dl_iterate_phdr(imports, nullptr) != 0;
}

/// `exit` would run the program's destructors, which call into this library.
[[noreturn]] static void endInFailure() {
  std::fflush(nullptr);
  std::_Exit(EXIT_FAILURE);
}

void State::exitIfUnheard() {
  std::scoped_lock lock(mutex);
  if (failure.empty() || isHeard)
    return;
  std::fputs("wavetune: error: the program ends, and never asked for that "
             "failure\n",
             stderr);
  endInFailure();
}

void State::report(StringRef entry, Error error) {
  if (!error)
    return;
  std::string message = (entry + ": " + toString(std::move(error))).str();
  std::scoped_lock lock(mutex);
  if (!failure.empty())
    return;
  failure = message;
  isHeard = false;
  std::fprintf(stderr, "wavetune: error: %s\n", message.c_str());
  if (!hasAsked && !importsErrorFunction())
    endInFailure();
  std::fputs("wavetune: note: later GPU work is skipped, so its results are "
             "not valid\n",
             stderr);
}

/// It runs after the program's own destructors, which may still ask.
__attribute__((destructor)) static void checkAtExit() {
  State::get().exitIfUnheard();
}

void State::run(StringRef entry, Work work) {
  Expected<const Hip *> opened = open();
  if (!opened)
    report(entry, opened.takeError());
  else if (*opened)
    report(entry, work(**opened));
}

void State::cleanUp(StringRef entry, Work work) {
  std::unique_lock lock(mutex);
  if (!hip || isClosed)
    return;
  const Hip &opened = *hip;
  lock.unlock();
  report(entry, work(opened));
}

std::string State::firstError() {
  std::scoped_lock lock(mutex);
  hasAsked = isHeard = true;
  return failure;
}

void State::clearError() {
  std::scoped_lock lock(mutex);
  hasAsked = true;
  failure.clear();
}

Binary *State::addBinary(StringRef image) {
  std::scoped_lock lock(mutex);
  return *binaries.insert(new Binary{image.str()}).first;
}

Error State::unload(Binary &binary) {
  Error error = Error::success();
  for (const auto &[device, loaded] : std::exchange(binary.byDevice, {}))
    if (loaded.module)
      error = llvm::joinErrors(std::move(error),
                               hip->call(hip->moduleUnload, loaded.module));
  return error;
}

void State::removeBinary(Binary *binary) {
  std::unique_lock lock(mutex);
  if (!binaries.erase(binary))
    return;
  Error error = unload(*binary);
  delete binary;
  // No kernel is left that could read a constant.
  if (binaries.empty() && hip)
    error = llvm::joinErrors(std::move(error), memory.clear(*hip));
  lock.unlock();
  report("mgpuModuleUnload", std::move(error));
}

Expected<void *> State::findFunction(Binary &binary, const char *name) {
  WT_TRY(int device, hip->currentDevice());
  std::scoped_lock lock(mutex);
  Binary::Loaded &loaded = binary.byDevice[device];
  if (void *known = loaded.functions.lookup(name))
    return known;
  if (!loaded.module) {
    void *module = nullptr;
    if (Error error =
            hip->call(hip->moduleLoadData, &module, binary.image.data()))
      return makeError("device {0} cannot load the code of '{1}': {2}; compile "
                       "for the target that 'wavetune device' prints",
                       device, name, toString(std::move(error)));
    loaded.module = module;
  }
  void *function = nullptr;
  WT_CHECK(hip->call(hip->moduleGetFunction, &function, loaded.module, name));
  return loaded.functions[name] = function;
}

Expected<void *> State::takeStream() {
  WT_TRY(int device, hip->currentDevice());
  std::scoped_lock lock(mutex);
  if (SmallVector<void *> &idle = idleStreams[device]; !idle.empty())
    return idle.pop_back_val();
  void *stream = nullptr;
  WT_CHECK(hip->call(hip->streamCreate, &stream));
  streamDevices[stream] = device;
  return stream;
}

Error State::returnStream(void *stream) {
  std::scoped_lock lock(mutex);
  auto found = streamDevices.find(stream);
  if (found == streamDevices.end())
    return hip->call(hip->streamDestroy, stream);
  idleStreams[found->second].push_back(stream);
  return Error::success();
}

void *State::allocateSubstitute(size_t bytes) {
  std::scoped_lock lock(mutex);
  // As aligned as HIP's memory.
  return *substitutes.insert(std::aligned_alloc(256, llvm::alignTo(bytes, 256)))
              .first;
}

bool State::freeSubstitute(void *start) {
  std::scoped_lock lock(mutex);
  if (!substitutes.erase(start))
    return false;
  std::free(start);
  return true;
}
