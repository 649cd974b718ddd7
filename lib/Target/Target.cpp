// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "wavetune/Target/Target.h"

#include "wavetune/Target/Chip.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/TargetParser/Host.h"
#include "llvm/TargetParser/TargetParser.h"
#include "llvm/TargetParser/X86TargetParser.h"

using namespace wavetune;

static constexpr int maxCount = 65535;

/// Whether `has` holds for every feature that `isa` needs.
static bool providesIsa(const HostIsa &isa,
                        llvm::function_ref<bool(StringRef)> has) {
  return llvm::all_of(llvm::split(isa.features, ','), [&](StringRef feature) {
    return has(feature.drop_front());
  });
}

static bool thisHostHas(StringRef feature) {
  static const llvm::StringMap<bool> features = llvm::sys::getHostCPUFeatures();
  return features.lookup(feature);
}

static const HostIsa *widestIsa(llvm::function_ref<bool(StringRef)> has) {
  for (const HostIsa &isa : allHostIsas())
    if (providesIsa(isa, has))
      return &isa;
  return nullptr;
}

static StringRef thisCpuName() {
  StringRef name = llvm::sys::getHostCPUName();
  return name == "generic" ? "x86-64" : name;
}

Expected<Target> Target::parseHost(ArrayRef<StringRef> fields) {
  SmallVector<StringRef> known;
  llvm::X86::fillValidCPUArchList(known, /*Only64Bit=*/true);
  Target target;
  for (StringRef field : fields) {
    const auto *isa = llvm::find_if(
        allHostIsas(), [&](const HostIsa &row) { return row.name == field; });
    if (isa != allHostIsas().end()) {
      if (std::exchange(target.isa, isa))
        return makeError("a host target names two instruction sets");
    } else if (field.consume_front("threads=")) {
      if (field.getAsInteger(10, target.threadCount) ||
          target.threadCount < 1 || target.threadCount > maxCount)
        return makeError("the thread count must be from 1 to {0}, not '{1}'",
                         maxCount, field);
    } else if (llvm::is_contained(known, field)) {
      if (!std::exchange(target.cpu, field.str()).empty())
        return makeError("a host target names two CPUs");
    } else {
      for (const HostIsa &row : allHostIsas())
        known.push_back(row.name);
      return unknownName("CPU or instruction set", field, known);
    }
  }

  if (target.cpu.empty()) {
    target.cpu = thisCpuName();
    if (!target.isa)
      target.isa = widestIsa(thisHostHas);
  }
  // Every x86-64 CPU has SSE2, but LLVM does not list it for all of them.
  SmallVector<StringRef> features = {"sse2"};
  if (llvm::is_contained(known, target.cpu))
    llvm::X86::getFeaturesForCPU(target.cpu, features);
  llvm::StringMap<bool> implied;
  for (StringRef feature : features) {
    implied[feature] = true;
    llvm::X86::updateImpliedFeatures(feature, /*Enabled=*/true, implied);
  }
  auto isListed = [&](StringRef name) { return implied.lookup(name); };
  if (!target.isa)
    target.isa = widestIsa(isListed);
  // A virtual machine may hide what its CPU has.
  for (const HostExtension &extension : allHostExtensions())
    if (target.cpu == thisCpuName() ? thisHostHas(extension.feature)
                                    : isListed(extension.feature))
      target.extensions |= 1U << extension.cpuidBit;
  if (!target.isa)
    return makeError("host kernels need an x86-64 CPU, and this is '{0}'",
                     target.cpu);
  return target;
}

static Error unknownTarget(StringRef name) {
  SmallVector<StringRef> known = {"host"};
  for (const Processor &processor : allProcessors())
    known.push_back(processor.name);
  for (const Chip &chip : allChips())
    known.push_back(chip.name);
  return unknownName("target", name, known);
}

static llvm::AMDGPU::GPUKind kindOf(StringRef name) {
  // LLVM has dropped the first MI300 processors, but tuning files hold them.
  bool retired = name == "gfx940" || name == "gfx941";
  return llvm::AMDGPU::parseArchAMDGCN(retired ? "gfx942" : name);
}

/// No more processors are to come before gfx950, so those names are slips.
static bool mayBeNewer(StringRef name) {
  return name.consume_front("gfx") && llvm::all_of(name, llvm::isHexDigit) &&
         (name.size() == 4 ? name >= "11" && name < "1a"
                           : name.size() == 3 && name >= "95" && name < "a");
}

bool Target::isKnownToLlvm() const {
  return isHost() || kindOf(cpu) != llvm::AMDGPU::GK_NONE;
}

Expected<Target> Target::parseAmd(StringRef name, ArrayRef<StringRef> fields) {
  Target target;
  if (const Chip *chip = findChip(name)) {
    name = chip->processor;
    target.cus = chip->numCu;
    target.xcds = chip->numXcd;
  }
  llvm::AMDGPU::GPUKind kind = kindOf(name);
  bool isKnown = name.starts_with("gfx") && kind != llvm::AMDGPU::GK_NONE;
  if (!isKnown && !mayBeNewer(name))
    return unknownTarget(name);
  target.cpu = name;
  target.row = findProcessor(name);

  unsigned supported = isKnown ? llvm::AMDGPU::getArchAttrAMDGCN(kind) : ~0U;
  for (StringRef field : fields) {
    StringRef feature = field;
    if (feature.consume_front("on=")) {
      if (feature.empty() || !llvm::all_of(feature, llvm::isAlnum))
        return makeError("'on=' takes a processor, as in gfx1100:on=gfx1103");
      target.real = feature == name ? "" : feature;
      continue;
    }
    bool on = feature.consume_back("+");
    bool stated = on || feature.consume_back("-");
    bool isXnack = feature == "xnack";
    if (!isXnack && feature != "sramecc")
      return unknownName("target feature", feature, {"sramecc", "xnack"});
    if (!stated)
      return makeError("write the feature '{0}' as '{0}+' or '{0}-'", feature);
    if (!(supported & (isXnack ? llvm::AMDGPU::FEATURE_XNACK
                               : llvm::AMDGPU::FEATURE_SRAMECC))) {
      // Turning off what a processor lacks says nothing.
      if (on)
        return makeError("{0} has no feature '{1}'", name, feature);
      continue;
    }
    Feature &setting = isXnack ? target.xnackSetting : target.sramEccSetting;
    Feature value = on ? Feature::On : Feature::Off;
    if (setting != Feature::Any && setting != value)
      return makeError("the feature '{0}' is both on and off", feature);
    setting = value;
  }
  return target;
}

Expected<Target> Target::parse(StringRef text) {
  std::string lower = text.trim().lower();
  StringRef id = lower;
  // rocMLIR puts a colon after the triple, where a target id has two dashes.
  // From LLVM 23 on it may be `amdgpu9.42-amd-amdhsa-unknown`.
  if (id.starts_with("amdg") && id.contains("-amd-amdhsa")) {
    id = id.split("-amd-amdhsa").second;
    id.consume_front("-unknown");
    id = id.ltrim("-:");
  }
  SmallVector<StringRef> fields;
  id.split(fields, ':');
  ArrayRef<StringRef> rest = ArrayRef(fields).drop_front();
  return fields.front() == "host" ? parseHost(rest)
                                  : parseAmd(fields.front(), rest);
}

Expected<Target> Target::fromLlvm(StringRef cpu, StringRef features) {
  std::string id = cpu.str();
  for (StringRef feature : llvm::split(features, ','))
    if (feature.substr(1) == "sramecc" || feature.substr(1) == "xnack")
      id += (":" + feature.substr(1) + feature.take_front()).str();
  return parse(id);
}

Expected<Target> Target::withCounts(std::optional<int64_t> numCu,
                                    std::optional<int64_t> numXcd) const {
  if (isHost() && (numCu || numXcd))
    return makeError("a host target has no CU or XCD count");
  Target result = *this;
  for (auto [given, count, what] : {std::tuple(numCu, &result.cus, "CU"),
                                    std::tuple(numXcd, &result.xcds, "XCD")}) {
    if (!given)
      continue;
    if (*given < 1 || *given > maxCount)
      return makeError("the {0} count must be from 1 to {1}, not {2}", what,
                       maxCount, *given);
    *count = int(*given);
  }
  return result;
}

/// The stated features, in the order of a target id, each with its sign.
static SmallVector<std::pair<StringRef, char>, 2>
statedFeatures(const Target &target) {
  SmallVector<std::pair<StringRef, char>, 2> stated;
  for (auto [name, setting] : {std::pair("sramecc", target.sramEcc()),
                               std::pair("xnack", target.xnack())})
    if (setting != Feature::Any)
      stated.emplace_back(name, setting == Feature::On ? '+' : '-');
  return stated;
}

std::string Target::processorKey() const {
  return isHost() ? "host:" + cpu + ":" + isa->name.str() : cpu;
}

std::string Target::str() const {
  std::string text = processorKey();
  if (isHost())
    return text + ":threads=" + std::to_string(threadCount);
  for (auto [name, sign] : statedFeatures(*this))
    text += ":" + name.str() + sign;
  return real.empty() ? text : text + ":on=" + real;
}

Target Target::apparent() const {
  Target result = *this;
  result.real.clear();
  return result;
}

std::string Target::describe() const {
  SmallVector<std::string, 2> counts;
  if (cus)
    counts.push_back(std::to_string(*cus) + " CUs");
  if (xcds)
    counts.push_back(std::to_string(*xcds) + (*xcds == 1 ? " XCD" : " XCDs"));
  return counts.empty() ? str() : str() + " (" + llvm::join(counts, ", ") + ")";
}

std::string Target::llvmFeatures() const {
  if (isHost())
    return isa->features.str();
  SmallVector<std::string, 2> features;
  for (auto [name, sign] : statedFeatures(*this))
    features.push_back(sign + name.str());
  return llvm::join(features, ",");
}

const HostExtension *Target::extensionFor(ElementType type) const {
  for (const HostExtension &extension : allHostExtensions())
    if (extensions >> extension.cpuidBit & 1 && extension.isa == isa->name &&
        extension.type == type)
      return &extension;
  return nullptr;
}

template <typename T>
static Relation relateField(T a, T b, T unstated) {
  if (a == b)
    return Relation::Same;
  return a == unstated || b == unstated ? Relation::Compatible
                                        : Relation::SameProcessor;
}

Relation wavetune::relate(const Target &a, const Target &b) {
  if (a.cpuName() != b.cpuName() || a.hostIsa() != b.hostIsa())
    return Relation::Unrelated;
  if (a.realProcessor() != b.realProcessor())
    return Relation::SameProcessor;
  return std::max({relateField(a.sramEcc(), b.sramEcc(), Feature::Any),
                   relateField(a.xnack(), b.xnack(), Feature::Any),
                   relateField(a.numCu(), b.numCu(), {}),
                   relateField(a.numXcd(), b.numXcd(), {}),
                   relateField(a.threads(), b.threads(), 0)});
}

bool wavetune::namesDevice(const Target &asked, const Target &device) {
  return relate(asked,
                asked.realProcessor().empty() ? device.apparent() : device) <=
         Relation::Compatible;
}

Error wavetune::checkRunsOnThisHost(const Target &target) {
  if (!providesIsa(*target.hostIsa(), thisHostHas))
    return makeError("this CPU ({0}) has no {1}", thisCpuName(),
                     target.hostIsa()->name);
  return Error::success();
}
