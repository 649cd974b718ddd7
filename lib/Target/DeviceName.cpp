// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "wavetune/Target/DeviceName.h"

#include "wavetune/Target/Chip.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Regex.h"

using namespace wavetune;

StringRef wavetune::toString(NameSource source) {
  static const StringRef names[] = {"chip id", "device string",
                                    "memory size (a guess)", "processor"};
  return names[llvm::to_underlying(source)];
}

/// The runs of `text` that a file stem may hold.
static SmallVector<StringRef> splitWords(StringRef text) {
  auto inWord = [](char c) { return llvm::isAlnum(c) || c == '-'; };
  SmallVector<StringRef> words;
  while (!(text = text.drop_until(llvm::isAlnum)).empty()) {
    StringRef word = text.take_while(inWord);
    words.push_back(word.rtrim('-'));
    text = text.drop_front(word.size());
  }
  return words;
}

static std::string makeStem(ArrayRef<StringRef> words) {
  std::string joined = llvm::join(words, "_");
  return StringRef(joined).take_front(ProductName::maxLength).rtrim("_-").str();
}

static bool isFiller(StringRef word) {
  static const llvm::Regex filler(
      "^(AMD|ATI|Intel|Advanced|Micro|Devices|Inc|TM|R|Instinct|Graphics|GPU|"
      "CPU|Processor|Accelerator|Series|VF|HF|MxGPU|OAM|with|w)$",
      llvm::Regex::IgnoreCase);
  return filler.match(word);
}

/// Whether `stem` is only a brand, a placeholder, or a name that Windows
/// allows no file to have.
static bool namesNothing(StringRef stem) {
  static const llvm::Regex nothing(
      "^(Radeon(_Pro|_RX)?|Unknown|N_A|Device(_[0-9a-f]{4})?|0x[0-9a-f]+|"
      "CON|PRN|AUX|NUL|COM[0-9]|LPT[0-9])$",
      llvm::Regex::IgnoreCase);
  return stem.empty() || nothing.match(stem);
}

static std::string stemOfDeviceString(StringRef text) {
  // The first Instinct cards were "Radeon Instinct".
  bool instinct = text.contains_insensitive("Instinct");
  SmallVector<StringRef> words = splitWords(text);
  llvm::erase_if(words, [&](StringRef word) {
    return isFiller(word) || (instinct && word.equals_insensitive("Radeon"));
  });
  std::string stem = makeStem(words);
  const Chip *chip = findChip(stem);
  return chip ? chip->name.str() : stem;
}

static const Chip *guessFromMemory(const NameClues &clues) {
  // From AMD's data sheets. Of two chips with one size, the commoner is first.
  static const std::pair<StringRef, int64_t> gibibytes[] = {
      {"MI100", 32},   {"MI210", 64},   {"MI250X", 64},  {"MI300A", 128},
      {"MI300X", 192}, {"MI308X", 192}, {"MI325X", 256}, {"MI355X", 288}};
  for (const auto &[name, size] : gibibytes) {
    const Chip *chip = findChip(name);
    // Firmware and the driver keep a little for themselves.
    int64_t bytes = clues.memoryBytes.value_or(0), full = size << 30;
    if (bytes <= full && bytes >= full - full / 20 &&
        (clues.processor.empty() || clues.processor == chip->processor) &&
        (!clues.numCu || partitionWithCus(*chip, *clues.numCu)))
      return chip;
  }
  return nullptr;
}

ProductName wavetune::nameDevice(const NameClues &clues) {
  const Chip *chip = findChip(clues.chipId.value_or(0), clues.numCu);
  if (chip && !chip->sharesIds)
    return {chip->name.str(), NameSource::ChipId};
  if (std::string stem = stemOfDeviceString(clues.deviceString);
      !namesNothing(stem) && stem != clues.processor)
    return {stem, NameSource::DeviceString};
  if (const Chip *guess = guessFromMemory(clues))
    return {guess->name.str(), NameSource::MemorySize};
  std::string stem = makeStem(splitWords(clues.processor));
  return {namesNothing(stem) ? "unknown" : stem, NameSource::Processor};
}
