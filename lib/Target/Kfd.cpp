// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "wavetune/Target/Kfd.h"

#include "wavetune/Support/Input.h"
#include "wavetune/Target/Chip.h"

#include "llvm/Support/Path.h"
#include "llvm/Support/Process.h"

using namespace wavetune;

std::optional<uint64_t> KfdNode::get(StringRef name) const {
  auto found = properties.find(name);
  if (found == properties.end())
    return std::nullopt;
  return found->second;
}

std::optional<std::string> KfdNode::processor() const {
  uint64_t version = get("gfx_target_version").value_or(0);
  if (version == 0) {
    // Older kernels do not give it.
    auto chips = chipsWithId(uint16_t(get("device_id").value_or(0)));
    return chips.empty() ? std::nullopt
                         : std::optional(chips.front()->processor.str());
  }
  return llvm::formatv("gfx{0}{1:x-}{2:x-}", version / 10000,
                       version / 100 % 100, version % 100)
      .str();
}

std::optional<int64_t> KfdNode::numCu() const {
  uint64_t simds = get("simd_count").value_or(0);
  uint64_t simdsPerCu = get("simd_per_cu").value_or(0);
  if (simdsPerCu == 0 || simds < simdsPerCu || simds > INT32_MAX)
    return std::nullopt;
  return simds / simdsPerCu;
}

std::optional<int64_t> KfdNode::numXcd() const {
  if (uint64_t count = get("num_xcc").value_or(0))
    return count;
  return inferXcds(processor().value_or(""),
                   uint16_t(get("device_id").value_or(0)), numCu());
}

bool KfdNode::isAt(unsigned domain, unsigned bus, unsigned device) const {
  // The low three bits hold the PCI function, or the partition.
  std::optional<uint64_t> location = get("location_id");
  return location && *location >> 3 == (bus << 5 | device) &&
         get("domain").value_or(0) == domain;
}

Error KfdNode::checkWhole() const {
  constexpr StringRef cure = "the file may be cut short, so copy it again";
  if (llvm::is_contained({"simd_count", "simd_per_cu", "gfx_target_version",
                          "device_id", "location_id", "domain", "capability",
                          "unique_id"},
                         unendedField))
    return makeError("{0}: no newline ends the field '{1}'; {2}", path,
                     unendedField, cure);
  for (auto [field, known] :
       {std::pair("simd_per_cu", numCu().has_value()),
        std::pair("gfx_target_version", processor().has_value()),
        std::pair("device_id", get("device_id").has_value())})
    if (!known)
      return makeError("{0}: the field '{1}' is missing or out of range; {2}",
                       path, field, cure);
  return Error::success();
}

/// Empty if the file cannot be read.
static std::string readAttribute(const llvm::Twine &path) {
  auto file = readSystemFile(path);
  return file ? StringRef(*file).trim().str() : "";
}

/// The driver knows sramecc, but only a runtime knows xnack.
static std::string targetOf(const KfdNode &node) {
  constexpr uint64_t sramEccBit = 0x04000000;
  std::string processor = node.processor().value_or("");
  std::optional<uint64_t> capability = node.get("capability");
  if (!capability)
    return processor;
  std::optional<Target> target = llvm::expectedToOptional(Target::parse(
      processor + (*capability & sramEccBit ? ":sramecc+" : ":sramecc-")));
  return target && target->isKnownToLlvm() ? target->str() : processor;
}

static std::optional<int64_t> memoryOf(const KfdNode &node) {
  std::string text = readAttribute(llvm::sys::path::parent_path(node.path) +
                                   "/mem_banks/0/properties");
  StringRef size = StringRef(text).split("size_in_bytes").second;
  int64_t bytes = 0;
  if (!llvm::to_integer(llvm::getToken(size).first, bytes, 10) || bytes <= 0)
    return std::nullopt;
  return bytes;
}

GpuFacts KfdNode::describe(StringRef sysfs) const {
  GpuFacts gpu;
  gpu.source = "kfd";
  gpu.node = index;
  gpu.target = targetOf(*this);
  gpu.numCu = numCu();
  gpu.numXcd = numXcd();
  gpu.memoryBytes = memoryOf(*this);
  if (uint64_t id = get("device_id").value_or(0); id && id <= UINT16_MAX)
    gpu.chipId = uint16_t(id);
  if (uint64_t id = get("unique_id").value_or(0))
    gpu.uuid = llvm::formatv("GPU-{0:x-16}", id);
  if (Error error = checkWhole())
    gpu.notes.push_back(toString(std::move(error)));
  else if (!get("capability"))
    gpu.notes.push_back(path + ": the field 'capability' is missing");
  std::optional<uint64_t> location = get("location_id");
  if (!location)
    return gpu;
  uint64_t domain = get("domain").value_or(0);
  gpu.pciAddress = formatPciAddress(domain, *location);
  // A partition is no PCI function of its own.
  std::string devices = (sysfs + "/bus/pci/devices/").str();
  std::string device = devices + gpu.pciAddress;
  if (!llvm::sys::fs::exists(device))
    device = devices + formatPciAddress(domain, *location & ~7);
  gpu.deviceString = readAttribute(device + "/product_name");
  std::string mode = readAttribute(device + "/current_compute_partition");
  if (StringRef(mode).ends_with("PX"))
    gpu.partition = mode;
  return gpu;
}

std::string wavetune::kfdNodesPath(StringRef sysfs) {
  return (sysfs + "/class/kfd/kfd/topology/nodes").str();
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

static Error parseProperties(StringRef text, KfdNode &node) {
  StringRef path = node.path;
  llvm::StringMap<uint64_t> &properties = node.properties;
  text.consume_front("\xEF\xBB\xBF");
  int number = 0;
  for (StringRef line : llvm::split(text, '\n')) {
    ++number;
    auto [name, value] = llvm::getToken(line);
    if (!name.empty() &&
        value.trim().getAsInteger(10, properties[name.lower()]))
      return makeError("{0}:{1}: the field '{2}' must be a whole number", path,
                       number, name.take_front(60));
    node.unendedField = name.lower();
  }
  if (!properties.contains("simd_count"))
    return makeError("{0}: the field 'simd_count' is missing", path);
  return Error::success();
}

Expected<std::vector<KfdNode>>
wavetune::readKfdNodes(StringRef sysfs, std::vector<std::string> *warnings) {
  WT_TRY(std::vector<std::string> directories,
         listDirectory(kfdNodesPath(sysfs)));
  std::vector<KfdNode> nodes;
  for (const std::string &directory : directories) {
    KfdNode node;
    if (llvm::sys::path::filename(directory).getAsInteger(10, node.index))
      continue;
    node.path = directory + "/properties";
    const std::string &path = node.path;
    auto file = readSystemFile(path);
    // The driver hides the GPUs that a container was not given.
    if (file.getError() == std::errc::operation_not_permitted ||
        file.getError() == std::errc::permission_denied) {
      if (warnings)
        warnings->push_back(path + ": " + file.getError().message() +
                            "; the node is passed over");
      continue;
    }
    if (!file)
      return llvm::createFileError(path, file.getError());
    WT_CHECK(parseProperties(*file, node));
    nodes.push_back(std::move(node));
  }
  llvm::sort(nodes, [](const KfdNode &a, const KfdNode &b) {
    return a.index < b.index;
  });
  return nodes;
}

static std::optional<unsigned> readPciField(const llvm::Twine &path) {
  unsigned value = 0;
  if (!llvm::to_integer(readAttribute(path), value))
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

bool wavetune::hasWindowsGpu(StringRef sysfs) {
  return llvm::sys::fs::exists(sysfs + "/class/misc/dxg") ||
         llvm::sys::fs::exists("/dev/dxg");
}
