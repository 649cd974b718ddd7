// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "wavetune/Target/Identity.h"

#include "wavetune/Target/Chip.h"
#include "wavetune/Target/DeviceName.h"

#include "llvm/ADT/StringExtras.h"

using namespace wavetune;
using llvm::formatv;
using llvm::Twine;
namespace json = llvm::json;

void GpuFacts::disagree(StringRef what, const Twine &used, const Twine &other) {
  notes.push_back(("sources disagree on the " + what + ": " + used +
                   ", which is used, but " + other)
                      .str());
}

static std::string formatChipId(uint16_t id) { return formatv("{0:x4}", id); }

/// The product that the chip id stands for, if it has the reported processor.
static const Chip *chipById(GpuFacts &gpu) {
  if (!gpu.chipId)
    return nullptr;
  SmallVector<const Chip *> chips = chipsWithId(*gpu.chipId);
  if (chips.empty())
    gpu.notes.push_back("the chip id " + formatChipId(*gpu.chipId) +
                        " is not in the chip table");
  else if (chips.front()->processor != gpu.processor())
    gpu.disagree("processor", gpu.source + " gives " + gpu.processor(),
                 "the chip id is that of a " + chips.front()->processor);
  const Chip *chip = findChip(*gpu.chipId, gpu.numCu);
  // With other counts, it is one of the products that have no row.
  return chip && chip->sharesIds && chip->numCu != gpu.numCu ? nullptr : chip;
}

static void settlePartition(GpuFacts &gpu, const Chip &chip) {
  std::optional<Partition> part = partitionWithCus(chip, gpu.numCu.value_or(0));
  if (gpu.numCu && !part)
    gpu.disagree("CU count", gpu.source + " gives " + Twine(*gpu.numCu),
                 "a whole " + chip.name + " has " + Twine(chip.numCu));
  if (!part)
    part = llvm::expectedToOptional(findPartition(chip, gpu.partition));
  if (!part || !xcdsCanHold(part->numXcd, gpu.numCu.value_or(0)))
    return;
  if (!gpu.partition.empty() && gpu.partition != part->mode)
    gpu.disagree("partition mode", "the CU count gives " + part->mode,
                 "the driver gives " + gpu.partition);
  if (chip.numXcd > 1)
    gpu.partition = part->mode;
  if (!gpu.numXcd)
    gpu.numXcd = part->numXcd;
  else if (*gpu.numXcd != part->numXcd)
    gpu.disagree("XCD count", "the driver gives " + Twine(*gpu.numXcd),
                 chip.name + " in " + part->mode + " has " +
                     Twine(part->numXcd));
}

static void chooseName(Identity &gpu, const Chip *byId) {
  NameClues clues = {gpu.chipId, gpu.deviceString, gpu.processor(),
                     gpu.memoryBytes, gpu.numCu};
  ProductName product = nameDevice(clues);
  gpu.name = product.stem;
  gpu.nameSource = toString(product.source);
  gpu.nameIsGuess = product.isGuess();
  if (byId && product.source == NameSource::Processor) {
    gpu.name = byId->name;
    gpu.nameSource = "chip id (a guess)";
    gpu.nameIsGuess = true;
  }
  if (gpu.nameIsGuess)
    gpu.notes.push_back("the name is from the " + gpu.nameSource);
  else if (product.source == NameSource::Processor)
    gpu.notes.emplace_back("the product's name is unknown");

  clues.chipId = clues.memoryBytes = std::nullopt;
  const Chip *byString = findChip(nameDevice(clues).stem);
  if (byString && byString->name != gpu.name)
    gpu.disagree("name", "the chip id gives " + gpu.name,
                 "the device string gives " + byString->name);
}

Identity::Identity(GpuFacts facts) : GpuFacts(std::move(facts)) {
  const Chip *chip = chipById(*this);
  chooseName(*this, chip);
  // No count is ever taken from a guess.
  if (!chip && !nameIsGuess)
    chip = findChip(name);
  if (chip && chip->processor == processor())
    settlePartition(*this, *chip);
  if (!numXcd)
    numXcd = inferXcds(processor(), chipId.value_or(0), numCu, partition);
  if (!numCu)
    notes.emplace_back("the CU count is unknown");
  if (!numXcd)
    notes.emplace_back("the XCD count is unknown");
  if (!findProcessor(processor()))
    notes.push_back("wavetune generates no kernels for " + processor().str());
}

json::Object Identity::toRow() const {
  json::Object row{
      {"num_cu", numCu}, {"num_xcd", numXcd}, {"name_is_guess", nameIsGuess}};
  std::string id = chipId ? formatChipId(*chipId) : "";
  std::string note = llvm::join(notes, "; ");
  const std::pair<const char *, StringRef> texts[] = {
      {"target", target},       {"name", name},
      {"source", source},       {"name_source", nameSource},
      {"chip_id", id},          {"device_string", deviceString},
      {"partition", partition}, {"pci", pciAddress},
      {"uuid", uuid},           {"note", note}};
  for (auto [key, text] : texts)
    if (!text.empty())
      row[key] = json::isUTF8(text) ? text.str() : json::fixUTF8(text);
  if (memoryBytes)
    row["memory_bytes"] = *memoryBytes;
  if (node)
    row["node"] = *node;
  return row;
}

std::string wavetune::formatPciAddress(uint64_t domain, uint64_t location) {
  return formatv("{0:x-4}:{1:x-2}:{2:x-2}.{3}", domain, location >> 8 & 0xff,
                 location >> 3 & 0x1f, location & 7);
}
