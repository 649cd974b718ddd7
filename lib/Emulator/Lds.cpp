// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Lds.h"

#include "wavetune/Target/LdsBanks.h"

using namespace wavetune;

Lds::Lds(int bytes, int waves, Architecture architecture, Faults &faults)
    : bytes(bytes), open(waves), architecture(architecture), faults(faults) {}

template <typename Visitor>
void Lds::forEachByte(const Access &access, Visitor visit) {
  for (uint32_t address : access.addresses)
    for (int i = 0; i < access.width; ++i)
      visit(bytes[address + i]);
}

void Lds::mark(int wave, const Access &access, bool isOpen) {
  uint16_t Byte::*waves =
      access.kind == Kind::Read ? &Byte::readers : &Byte::writers;
  forEachByte(access, [&](Byte &byte) {
    byte.*waves = (byte.*waves & ~(1u << wave)) | unsigned(isOpen) << wave;
  });
}

void Lds::checkByte(int wave, Kind kind, uint64_t address, uint8_t value) {
  const Byte &byte = bytes[address];
  bool reads = kind == Kind::Read;
  const char *verb = reads ? "reads" : "writes";
  unsigned others = ~(1u << wave);
  if (byte.inFlight)
    faults.add(Fault::Race,
               "wave {0} {1} LDS byte {2} while a direct load to it has not "
               "been waited for",
               wave, verb, address);
  else if ((byte.writers & others) && (reads || byte.value != value))
    faults.add(Fault::Race,
               "wave {0} {1} LDS byte {2}, which wave {3} wrote, with no wait "
               "and barrier between",
               wave, verb, address, llvm::countr_zero(byte.writers & others));
  else if (!reads && (byte.readers & others))
    faults.add(Fault::Race,
               "wave {0} writes LDS byte {1}, which wave {2} read, with no "
               "wait and barrier between",
               wave, address, llvm::countr_zero(byte.readers & others));
  if (reads && !byte.written)
    faults.add(Fault::UnwrittenLds,
               "wave {0} reads LDS byte {1}, which nothing has written", wave,
               address);
}

void Lds::access(int wave, Kind kind, ArrayRef<uint64_t> addresses, int width,
                 llvm::MutableArrayRef<uint8_t> data) {
  Access access = {kind, width, {}};
  for (auto [lane, address] : llvm::enumerate(addresses)) {
    uint8_t *part = &data[lane * width];
    if (address + width > bytes.size()) {
      faults.add(Fault::OutOfBounds, "wave {0} touches LDS byte {1}, of {2}",
                 wave, address + width - 1, bytes.size());
      std::fill_n(part, width, 0xff);
      continue;
    }
    if (address % width != 0)
      faults.add(Fault::Misaligned, "wave {0} touches {1} bytes of LDS at {2}",
                 wave, width, address);
    access.addresses.push_back(uint32_t(address));
    for (int i = 0; i < width; ++i) {
      Byte &byte = bytes[address + i];
      checkByte(wave, kind, address + i, part[i]);
      if (kind == Kind::Read) {
        part[i] = byte.value;
        continue;
      }
      byte.value = part[i];
      byte.written = true;
      byte.inFlight = kind == Kind::DirectLoad;
    }
  }
  mark(wave, access, true);
  // A direct load fills consecutive addresses.
  if (kind != Kind::DirectLoad && access.addresses.size() == addresses.size())
    countConflicts(access);
  open[wave].push_back(std::move(access));
}

void Lds::countConflicts(const Access &access) {
  bool isWrite = access.kind == Kind::Write;
  std::optional<int64_t> &count = isWrite ? conflicts.writes : conflicts.reads;
  std::optional<BankRule> rule =
      knownBankRule(architecture, access.width, isWrite);
  if (!rule)
    count = std::nullopt;
  if (!rule || !count)
    return;

  SmallVector<int, 64> phase = {0};
  for (int step : rule->phaseSteps)
    for (size_t i = 0, size = phase.size(); i < size; ++i)
      phase.push_back(phase[i] ^ step);
  uint64_t served = 0;
  for (size_t first = 0; first < access.addresses.size(); ++first) {
    if (served >> first & 1)
      continue;
    SmallVector<uint32_t, 64> words;
    for (int offset : phase) {
      served |= uint64_t(1) << (first ^ offset);
      for (int i = 0; i < access.width / 4; ++i)
        words.push_back(access.addresses[first ^ offset] / 4 + i);
    }
    llvm::sort(words);
    SmallVector<int, 64> wordsInBank(rule->banks);
    for (uint32_t word : llvm::make_range(words.begin(), llvm::unique(words)))
      ++wordsInBank[word % rule->banks];
    *count += *llvm::max_element(wordsInBank) - 1;
  }
}

void Lds::waitForLds(int wave) {
  for (Access &access : open[wave])
    access.awaited |= access.kind != Kind::DirectLoad;
}

void Lds::waitForDirectLoads(int wave, int pending) {
  for (Access &access : llvm::reverse(open[wave])) {
    if (access.kind != Kind::DirectLoad || access.awaited || pending-- > 0)
      continue;
    access.awaited = true;
    forEachByte(access, [](Byte &byte) { byte.inFlight = false; });
  }
}

void Lds::synchronize() {
  for (auto [wave, accesses] : llvm::enumerate(open)) {
    for (const Access &access : accesses)
      if (access.awaited)
        mark(int(wave), access, false);
    llvm::erase_if(accesses,
                   [](const Access &access) { return access.awaited; });
    for (const Access &access : accesses)
      mark(int(wave), access, true);
  }
}

void Lds::endWave(int wave) {
  if (llvm::any_of(open[wave], [](const Access &access) {
        return access.kind == Kind::DirectLoad && !access.awaited;
      }))
    faults.add(
        Fault::Race,
        "wave {0} ends while a direct load to LDS has not been waited for",
        wave);
}
