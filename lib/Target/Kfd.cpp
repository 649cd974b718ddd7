// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "wavetune/Target/Kfd.h"

#include "wavetune/Target/Chip.h"

#include "llvm/Support/Path.h"
#include "llvm/Support/Process.h"

using namespace wavetune;
using llvm::MemoryBuffer;

std::optional<uint64_t> KfdNode::get(StringRef name) const {
  auto found = properties.find(name);
  if (found == properties.end())
    return std::nullopt;
  return found->second;
}

std::optional<std::string> KfdNode::processor() const {
  uint64_t version = get("gfx_target_version").value_or(0);
  if (version == 0)
    return std::nullopt;
  return llvm::formatv("gfx{0}{1:x-}{2:x-}", version / 10000,
                       version / 100 % 100, version % 100)
      .str();
}

std::optional<int64_t> KfdNode::numCu() const {
  uint64_t simds = get("simd_count").value_or(0);
  uint64_t simdsPerCu = get("simd_per_cu").value_or(0);
  if (simds == 0 || simdsPerCu == 0)
    return std::nullopt;
  return simds / simdsPerCu;
}

std::optional<int64_t> KfdNode::numXcd() const {
  if (uint64_t count = get("num_xcc").value_or(0))
    return count;
  const Chip *chip = findChip(uint16_t(get("device_id").value_or(0)));
  if (chip && (chip->numXcd == 1 || chip->numCu == numCu()))
    return chip->numXcd;
  return std::nullopt;
}

bool KfdNode::isAt(unsigned domain, unsigned bus, unsigned device) const {
  // The low three bits hold the PCI function, or the partition.
  std::optional<uint64_t> location = get("location_id");
  return location && *location >> 3 == (bus << 5 | device) &&
         get("domain").value_or(0) == domain;
}

std::string wavetune::sysfsRoot() {
  std::string root = llvm::sys::Process::GetEnv("WAVETUNE_SYSFS").value_or("");
  return root.empty() ? "/sys" : root;
}

static Expected<std::vector<std::string>>
listDirectory(const std::string &path) {
  std::vector<std::string> entries;
  std::error_code code;
  for (llvm::sys::fs::directory_iterator entry(path, code), end;
       !code && entry != end; entry.increment(code))
    entries.push_back(entry->path());
  if (code && code != std::errc::no_such_file_or_directory)
    return llvm::createFileError(path, code);
  return entries;
}

static Expected<llvm::StringMap<uint64_t>> parseProperties(StringRef text,
                                                           StringRef path) {
  llvm::StringMap<uint64_t> properties;
  text.consume_front("\xEF\xBB\xBF");
  int number = 0;
  for (StringRef line : llvm::split(text, '\n')) {
    ++number;
    auto [name, value] = llvm::getToken(line);
    if (!name.empty() &&
        value.trim().getAsInteger(10, properties[name.lower()]))
      return makeError("{0}:{1}: the field '{2}' must be a whole number", path,
                       number, name.take_front(60));
  }
  if (!properties.contains("simd_count"))
    return makeError("{0}: the field 'simd_count' is missing", path);
  return properties;
}

Expected<std::vector<KfdNode>> wavetune::readKfdNodes(StringRef sysfs) {
  WT_TRY(std::vector<std::string> directories,
         listDirectory((sysfs + "/class/kfd/kfd/topology/nodes").str()));
  std::vector<KfdNode> nodes;
  for (const std::string &directory : directories) {
    KfdNode node;
    if (llvm::sys::path::filename(directory).getAsInteger(10, node.index))
      continue;
    std::string path = directory + "/properties";
    // Files in sysfs do not know their size.
    auto file = MemoryBuffer::getFileAsStream(path);
    // The driver hides the GPUs that a container was not given.
    if (file.getError() == std::errc::operation_not_permitted ||
        file.getError() == std::errc::permission_denied)
      continue;
    if (!file)
      return llvm::createFileError(path, file.getError());
    WT_TRY(node.properties, parseProperties((*file)->getBuffer(), path));
    nodes.push_back(std::move(node));
  }
  llvm::sort(nodes, [](const KfdNode &a, const KfdNode &b) {
    return a.index < b.index;
  });
  return nodes;
}

static std::optional<unsigned> readPciField(const llvm::Twine &path) {
  auto file = MemoryBuffer::getFileAsStream(path);
  unsigned value = 0;
  if (!file || (*file)->getBuffer().trim().getAsInteger(0, value))
    return std::nullopt;
  return value;
}

std::vector<std::string> wavetune::findAmdPciGpus(StringRef sysfs) {
  constexpr unsigned amd = 0x1002, display = 0x03, accelerator = 0x12;
  auto devices = llvm::expectedToOptional(
      listDirectory((sysfs + "/bus/pci/devices").str()));
  std::vector<std::string> addresses;
  for (const std::string &device : devices.value_or(addresses)) {
    if (readPciField(device + "/vendor") != amd)
      continue;
    unsigned kind = readPciField(device + "/class").value_or(0) >> 16;
    if (kind == display || kind == accelerator)
      addresses.push_back(llvm::sys::path::filename(device).str());
  }
  llvm::sort(addresses);
  return addresses;
}
