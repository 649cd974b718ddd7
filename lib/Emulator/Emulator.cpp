// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "BlockRun.h"

#include "wavetune/Target/Occupancy.h"

#include "llvm/ADT/StringExtras.h"

using namespace wavetune;

namespace {
/// The device's memory, and below it what the emulator holds itself.
class AddressSpace final : public GlobalMemory {
public:
  AddressSpace(GlobalMemory &device, Image &image, const Kernel &kernel,
               const Dispatch &dispatch)
      : device(device), image(image.bytes),
        packet(kernel.layOutPacket(dispatch)),
        arguments(kernel.layOutArguments(dispatch)) {}

  void read(uint64_t address, llvm::MutableArrayRef<uint8_t> bytes) override {
    if (const char *own = find(address, bytes.size()))
      std::memcpy(bytes.data(), own, bytes.size());
    else if (address >= hostCallStart && address < imageStart)
      callsHost = true;
    else
      device.read(address, bytes);
  }
  void write(uint64_t address, ArrayRef<uint8_t> bytes) override {
    if (char *own = find(address, bytes.size()); own && address >= imageStart)
      llvm::copy(bytes, own);
    else
      device.write(address, bytes);
  }

  bool callsHost = false;

private:
  char *find(uint64_t address, size_t size) {
    if (address >= imageEnd)
      return nullptr;
    for (auto [start, bytes] :
         {std::pair(packetStart, &packet),
          std::pair(argumentsStart, &arguments), std::pair(imageStart, &image)})
      if (address >= start && address - start + size <= bytes->size())
        return &(*bytes)[address - start];
    return nullptr;
  }

  GlobalMemory &device;
  std::string &image, packet, arguments;
};

class CodeObjectEmulator final : public Emulator {
public:
  CodeObjectEmulator(Image image, std::vector<KernelFacts> facts,
                     const Processor &processor)
      : image(std::move(image)), facts(std::move(facts)), processor(processor) {
  }

  Expected<const KernelFacts &> findKernel(StringRef symbol) const override;
  llvm::MutableArrayRef<char> findVariable(StringRef symbol) override {
    StringRef bytes = image.at(image.symbols.lookup(symbol));
    return {&image.bytes[bytes.begin() - image.bytes.data()], bytes.size()};
  }
  Error runBlock(const Dispatch &dispatch, std::array<uint32_t, 3> id,
                 GlobalMemory &memory, Faults &faults) override {
    return withContext("in '" + dispatch.launch.symbol + "'",
                       run(dispatch, id, memory, faults, nullptr));
  }
  Expected<BlockProfile> profileBlock(const Dispatch &dispatch,
                                      std::array<uint32_t, 3> id,
                                      GlobalMemory &memory, Faults &faults,
                                      int64_t mostBlocks) override;

private:
  Expected<Kernel &> prepare(StringRef symbol);
  Error run(const Dispatch &dispatch, std::array<uint32_t, 3> id,
            GlobalMemory &memory, Faults &faults, Recording *recording);

  Image image;
  std::vector<KernelFacts> facts;
  const Processor &processor;
  llvm::StringMap<std::unique_ptr<Kernel>> kernels;
  /// Kept for their registers, which take time to allocate.
  std::vector<Wave> waves;
};
} // namespace

Expected<const KernelFacts &>
CodeObjectEmulator::findKernel(StringRef symbol) const {
  SmallVector<StringRef> names;
  for (const KernelFacts &kernel : facts)
    if (names.emplace_back(kernel.symbol) == symbol)
      return kernel;
  return unknownName("kernel", symbol, names);
}

Expected<Kernel &> CodeObjectEmulator::prepare(StringRef symbol) {
  std::unique_ptr<Kernel> &slot = kernels[symbol];
  if (slot)
    return *slot;
  Expected<const KernelFacts &> found = findKernel(symbol);
  if (!found)
    return found.takeError();
  auto kernel = std::make_unique<Kernel>(*found, processor);
  WT_CHECK(kernel->load(image));
  return *(slot = std::move(kernel));
}

Error CodeObjectEmulator::run(const Dispatch &dispatch,
                              std::array<uint32_t, 3> id, GlobalMemory &memory,
                              Faults &faults, Recording *recording) {
  Expected<Kernel &> kernel = prepare(dispatch.launch.symbol);
  if (!kernel)
    return kernel.takeError();
  WT_CHECK(kernel->checkLaunch(dispatch));
  kernel->report(faults);
  const auto &size = dispatch.launch.block;
  waves.resize(llvm::divideCeil(size[0] * size[1] * size[2], kernel->lanes()));
  AddressSpace space(memory, image, *kernel, dispatch);
  Lds lds(kernel->ldsBytes(dispatch), int(waves.size()), dispatch.isStrict,
          faults);
  Block block = {dispatch, kernel->program,
                 space,    faults,
                 lds,      recording ? &recording->conflicts : nullptr};
  for (auto [index, wave] : llvm::enumerate(waves))
    kernel->startWave(wave, block, int(index), id);
  Error error = runWaves(waves, *kernel, recording);
  if (!space.callsHost)
    return error;
  llvm::consumeError(std::move(error));
  return makeError(
      "the kernel calls on the host, as printf, malloc and a failed "
      "assert do, and the emulator does not model that");
}

static std::string mnemonicOf(StringRef text) {
  Instruction instruction = parseInstruction(text);
  StringRef opcode = instruction.opcode;
  opcode.consume_back("_e32");
  opcode.consume_back("_e64");
  if (!opcode.ends_with("f8f6f4"))
    return opcode.str();
  return llvm::formatv("{0} cbsz:{1} blgp:{2}", opcode,
                       instruction.modifier("cbsz").value_or("0"),
                       instruction.modifier("blgp").value_or("0"));
}

Expected<BlockProfile> CodeObjectEmulator::profileBlock(
    const Dispatch &dispatch, std::array<uint32_t, 3> id, GlobalMemory &memory,
    Faults &faults, int64_t mostBlocks) {
  Recording recording;
  WT_CHECK(withContext("in '" + dispatch.launch.symbol + "'",
                       run(dispatch, id, memory, faults, &recording)));
  const Kernel &kernel = *kernels[dispatch.launch.symbol];
  BlockProfile profile = {recording.conflicts};
  for (auto [op, count] : llvm::zip(kernel.program.ops, recording.counts))
    if (count)
      for (StringRef text : llvm::split(op.text, " :: "))
        profile.instructions.insert(mnemonicOf(text));
  if (!recording.isWhole)
    return profile;

  KernelFacts launched = kernel.facts;
  int count = int(waves.size());
  limitToLaunch(launched, count * kernel.lanes(), int(dispatch.dynamicLdsBytes),
                processor);
  int64_t blocks =
      std::min<int64_t>(launched.occupancy * eusPerBlock / count, mostBlocks);
  profile.estimate =
      estimateCycles(kernel.program.ops, recording,
                     int(std::max<int64_t>(blocks, 1)), processor);
  return profile;
}

Expected<std::unique_ptr<Emulator>> Emulator::load(StringRef codeObject,
                                                   const Processor &processor) {
  auto load = [&]() -> Expected<std::unique_ptr<Emulator>> {
    WT_TRY(Image image, Image::load(codeObject));
    WT_TRY(std::vector<KernelFacts> facts,
           readKernelFacts(codeObject, processor));
    for (const KernelFacts &kernel : facts)
      if (!StringRef(kernel.target).contains(processor.name))
        return makeError("it is for '{0}', and not for {1}", kernel.target,
                         processor.name);
    return std::make_unique<CodeObjectEmulator>(std::move(image),
                                                std::move(facts), processor);
  };
  Expected<std::unique_ptr<Emulator>> emulator = load();
  if (!emulator)
    return withContext("cannot load the code object", emulator.takeError());
  return emulator;
}

Error Emulator::runGrid(const Dispatch &dispatch, GlobalMemory &memory,
                        Faults &faults, uint64_t first, uint64_t end) {
  auto [x, y, z] = dispatch.launch.grid;
  end = std::min(end, uint64_t(x) * y * z);
  for (uint64_t i = first; i < end && faults.all().empty(); ++i)
    WT_CHECK(runBlock(
        dispatch, {uint32_t(i % x), uint32_t(i / x % y), uint32_t(i / x / y)},
        memory, faults));
  return Error::success();
}

std::string wavetune::packPointers(ArrayRef<uint64_t> pointers) {
  return {reinterpret_cast<const char *>(pointers.data()),
          pointers.size() * sizeof(uint64_t)};
}

int64_t wavetune::blocksOnOneUnit(const Launch &launch, int64_t cus,
                                  const Processor &processor) {
  return llvm::divideCeilSigned(
      int64_t(launch.grid[0]) * launch.grid[1] * launch.grid[2],
      std::max<int64_t>(1, cus / processor.cusPerUnit));
}
