// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "wavetune/Database/KernelExport.h"

#include "KernelLookup.h"
#include "wavetune/Database/Standing.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/JSON.h"

#include <map>

using namespace wavetune;

static constexpr llvm::StringLiteral headerStart =
    R"(// Written by 'wavetune db export --format header'. Do not edit.
//
//   __global__ void WAVETUNE_KERNEL(step) step(float *x) { ... }
//
// The macro is empty in the host pass, and where a kernel has no entry.

#ifndef WAVETUNE_KERNELS_H
#define WAVETUNE_KERNELS_H

// A kernel's own macro starts with a comma, which moves its attributes into
// second place.
#define WAVETUNE_KERNEL(name) WAVETUNE_EXPAND(WAVETUNE_KERNEL_##name, , )
#define WAVETUNE_EXPAND(...) WAVETUNE_SECOND(__VA_ARGS__)
#define WAVETUNE_SECOND(first, second, ...) second
)";

namespace {
/// The entries of one processor, and the target that chooses among them.
struct Section {
  Target target;
  std::vector<const KernelEntry *> entries;
};

/// The kernel that a macro stands for, and the entries that name it.
struct Macro {
  StringRef firstSpelling;
  KernelNames names;
  SmallVector<KernelCandidate> candidates;
};
} // namespace

static Expected<std::map<StringRef, Section>>
splitByProcessor(ArrayRef<KernelEntry> entries, const ExportOptions &options) {
  std::map<StringRef, Section> sections;
  for (const KernelEntry &entry : entries) {
    StringRef processor = entry.target.cpuName();
    bool isOnlyParameters =
        !entry.wavesPerEu && entry.parameterUse != ParameterUse::Macros;
    if (isOnlyParameters ||
        (options.target && options.target->cpuName() != processor))
      continue;
    WT_TRY(Target bare, Target::parse(processor));
    sections.try_emplace(processor, Section{options.target.value_or(bare)})
        .first->second.entries.push_back(&entry);
  }
  return sections;
}

static Expected<KernelEntry> choose(ArrayRef<KernelCandidate> candidates,
                                    const Target &target, StringRef kernel,
                                    const ExportOptions &options) {
  WT_TRY(FoundKernel found, chooseKernelEntry(candidates, target, kernel));
  if (isScripted(*found.entry))
    options.warn(describeScripted(*found.entry));
  if (isMiss(found.match))
    options.warn(toString(found.match).str() + ": " + found.explanation);
  return std::move(*found.entry); // NOLINT(bugprone-unchecked-optional-access)
}

/// The words of `name`, joined by underscores. No other text of a name reaches
/// the header.
static std::string identifierOf(StringRef name) {
  std::string identifier;
  bool gap = false;
  for (char c : name) {
    bool kept = llvm::isAlnum(c) || c == '_';
    if (kept && gap)
      identifier += '_';
    if (kept)
      identifier += c;
    gap = !kept;
  }
  return identifier;
}

static Expected<Macro *> addMacro(std::map<std::string, Macro> &macros,
                                  StringRef spelling) {
  KernelNames names = KernelNames::ofEntry(spelling);
  std::string identifier = identifierOf(names.name);
  Macro &macro =
      macros.try_emplace(identifier, Macro{spelling, names}).first->second;
  if (macro.names.name == names.name && macro.names.signature.empty()) {
    macro.firstSpelling = spelling;
    macro.names = names;
  }
  if (macro.names.name != names.name ||
      (!names.signature.empty() && macro.names.signature != names.signature))
    return makeError("the kernels '{0}' and '{1}' would share the macro "
                     "WAVETUNE_KERNEL({2}); rename one, or use the plugin",
                     macro.firstSpelling, spelling, identifier);
  return &macro;
}

static Expected<std::map<std::string, Macro>>
makeMacros(const Section &section, const ExportOptions &options) {
  std::map<std::string, Macro> macros;
  for (const std::string &kernel : options.kernels)
    WT_CHECK(addMacro(macros, kernel).takeError());
  for (const KernelEntry *entry : section.entries)
    if (!isGlob(entry->kernel))
      WT_CHECK(addMacro(macros, entry->kernel).takeError());

  for (const KernelEntry *entry : section.entries) {
    bool used = false;
    for (auto &[identifier, macro] : macros) {
      if (auto specificity = macro.names.match(entry->kernel)) {
        macro.candidates.push_back({entry, *specificity});
        used = true;
      }
    }
    if (!used)
      options.warn("the header leaves out '" + entry->kernel + "' on " +
                   entry->target.describe() +
                   ", since a macro cannot match a glob; name the kernels "
                   "that it stands for with --kernel");
  }
  return macros;
}

static std::string definitionOf(StringRef identifier,
                                const KernelEntry &entry) {
  if (!entry.wavesPerEu)
    return "";
  std::string bound;
  if (entry.maxThreads)
    bound = llvm::formatv(", amdgpu_flat_work_group_size(1, {0})",
                          *entry.maxThreads);
  return llvm::formatv("#define WAVETUNE_KERNEL_{0} , "
                       "__attribute__((amdgpu_waves_per_eu({1}, {2}){3}))\n",
                       identifier, entry.wavesPerEu->min, entry.wavesPerEu->max,
                       bound);
}

static Expected<ParameterValues> parametersOf(const Section &section,
                                              ExportOptions options) {
  options.warn = [](const std::string &) {};
  WT_TRY(auto macros, makeMacros(section, options));
  ParameterValues values;
  llvm::StringMap<StringRef> owners;
  for (const Macro &macro : llvm::make_second_range(macros)) {
    auto isThis = [&](StringRef kernel) {
      return KernelNames::ofEntry(kernel).name == macro.names.name;
    };
    if (macro.candidates.empty() ||
        (!options.kernels.empty() && llvm::none_of(options.kernels, isThis)))
      continue;
    WT_TRY(KernelEntry entry, choose(macro.candidates, section.target,
                                     macro.firstSpelling, options));
    if (entry.parameterUse != ParameterUse::Macros)
      continue;
    for (const auto &[name, value] : entry.parameters) {
      StringRef owner =
          owners.try_emplace(name, macro.firstSpelling).first->second;
      if (values.try_emplace(name, value).first->second != value)
        return makeError(
            "'{0}' needs {1} to be {2}, and '{3}' needs {4}; sweep them in "
            "one spec, or export each file's kernels with --kernel",
            owner, name, values[name], macro.firstSpelling, value);
    }
  }
  return values;
}

static std::string define(const ParameterValues &values) {
  std::string text;
  for (const auto &[name, value] : values)
    text += llvm::formatv("#undef {0}\n#define {0} {1}\n", name, value);
  return text;
}

/// Host code launches with these macros, but cannot see which processors the
/// build is for. So values that all processors share hold in every pass.
Expected<std::string>
wavetune::makeParameterMacros(ArrayRef<KernelEntry> entries,
                              const ExportOptions &options) {
  WT_TRY(auto sections, splitByProcessor(entries, options));
  std::map<StringRef, ParameterValues> all;
  for (const auto &[processor, section] : sections) {
    WT_TRY(ParameterValues values, parametersOf(section, options));
    if (!values.empty())
      all[processor] = std::move(values);
  }
  if (all.empty())
    return "";
  std::string text = llvm::formatv("\n#ifndef {0}\n", sweepingMacro);
  if (llvm::all_equal(llvm::make_second_range(all)))
    return text + define(all.begin()->second) + "#endif\n";
  for (const auto &[processor, values] : all)
    for (const auto &[name, value] : values)
      text += llvm::formatv("#define WAVETUNE_{0}_{1} {2}\n", processor, name,
                            value);
  StringRef branch = "#if";
  for (const auto &[processor, values] : all)
    text += llvm::formatv("{0} defined(__{1}__)\n{2}",
                          std::exchange(branch, "#elif"), processor,
                          define(values));
  return text + "#elif !defined(__HIP_DEVICE_COMPILE__) && "
                "!defined(WAVETUNE_HOST_CHOOSES)\n"
                "#error \"the tuned parameters differ between processors, so "
                "host code "
                "would launch with the wrong ones: export with --target, or "
                "choose among "
                "WAVETUNE_<processor>_<name> at run time and define "
                "WAVETUNE_HOST_CHOOSES\"\n#endif\n#endif\n";
}

Expected<std::string>
wavetune::makeAttributeHeader(ArrayRef<KernelEntry> entries,
                              const ExportOptions &options) {
  for (const std::string &kernel : options.kernels)
    if (isGlob(kernel))
      return makeError("'{0}' is a glob, but a macro needs a kernel's name",
                       kernel);
  WT_TRY(auto sections, splitByProcessor(entries, options));
  std::string text = headerStart.str();
  for (const auto &[processor, section] : sections) {
    WT_TRY(auto macros, makeMacros(section, options));
    text += llvm::formatv("\n#ifdef __{0}__\n", processor);
    for (const auto &[identifier, macro] : macros) {
      if (macro.candidates.empty())
        continue;
      WT_TRY(KernelEntry entry, choose(macro.candidates, section.target,
                                       macro.firstSpelling, options));
      text += definitionOf(identifier, entry);
      if (entry.wavesPerEu && StringRef(macro.names.name).ends_with(">"))
        options.warn(llvm::formatv(
            "'{0}' is one instance of a template, so WAVETUNE_KERNEL({1}) "
            "belongs on an explicit specialization; or set the template's "
            "name, or use the plugin",
            macro.names.name, identifier));
    }
    text += "#endif\n";
  }
  WT_TRY(std::string macros, makeParameterMacros(entries, options));
  return text + macros + "\n#endif // WAVETUNE_KERNELS_H\n";
}

static llvm::json::Object attributesOf(const KernelEntry &entry) {
  llvm::json::Object attributes;
  if (entry.wavesPerEu)
    attributes[wavesPerEuAttrName] = entry.wavesPerEu->str();
  if (entry.wavesPerEu && entry.maxThreads)
    attributes[blockSizeAttrName] = "1," + std::to_string(*entry.maxThreads);
  return attributes;
}

Expected<std::string>
wavetune::makeAttributeJson(ArrayRef<KernelEntry> entries,
                            const ExportOptions &options) {
  WT_TRY(auto sections, splitByProcessor(entries, options));
  llvm::json::Array rows;
  for (const auto &[processor, section] : sections) {
    std::map<std::pair<Specificity, StringRef>, SmallVector<KernelCandidate>>
        byName;
    for (const KernelEntry *entry : section.entries) {
      Specificity specificity = specificityOf(entry->kernel);
      byName[{specificity, entry->kernel}].push_back({entry, specificity});
    }
    for (const auto &[key, candidates] : llvm::reverse(byName)) {
      WT_TRY(KernelEntry entry,
             choose(candidates, section.target, key.second, options));
      rows.push_back(llvm::json::Object{{"target", processor},
                                        {"kernel", entry.kernel},
                                        {"glob", isGlob(entry.kernel)},
                                        {"attributes", attributesOf(entry)}});
      if (!entry.parameters.empty())
        (*rows.back().getAsObject())["parameters"] = toJson(entry.parameters);
    }
  }
  return llvm::formatv("{0:2}\n", llvm::json::Value(std::move(rows))).str();
}
