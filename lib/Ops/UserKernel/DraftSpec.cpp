// Writes a spec to fill in, from the signatures of a source's kernels.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "LaunchCheck.h"
#include "SweepSubject.h"
#include "Triton.h"
#include "wavetune/Database/KernelNames.h"
#include "wavetune/Ops/UserKernel/UserCode.h"
#include "wavetune/Support/Files.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/BinaryFormat/Dwarf.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Program.h"
#include "llvm/Support/Regex.h"
#include "llvm/Support/YAMLParser.h"

#include <filesystem>

using namespace wavetune;
namespace json = llvm::json;

constexpr int64_t elements = 65536;

static std::string scalarText(StringRef text) {
  bool isPlain = llvm::Regex("^[-_./+=[:alnum:]]+$").match(text) &&
                 text != "-" && !text.equals_insensitive("null");
  return isPlain ? text.str() : "\"" + llvm::yaml::escape(text) + "\"";
}

static std::string listText(ArrayRef<std::string> items) {
  return "[" + llvm::join(llvm::map_range(items, scalarText), ", ") + "]";
}

static std::string bufferText(ElementType type, int64_t count = elements) {
  return llvm::formatv("type: {0}, count: {1}, fill: random", toString(type),
                       count);
}

static void writeParameters(llvm::raw_ostream &os,
                            ArrayRef<Parameter> parameters) {
  os << (parameters.empty() ? "# " : "")
     << "parameters:  # Add values; the first of each is the baseline.\n";
  for (const Parameter &parameter : parameters)
    os << "  " << parameter.name << ": " << listText(parameter.values) << '\n';
  os << "# constraints: [\"A * B <= 1024\"]\nkernels:\n";
}

/// The number that `type` is made of, through pointers, arrays and other names.
static ElementType elementOf(const llvm::DIType *type) {
  using enum ElementType;
  while (type && !llvm::isa<llvm::DIBasicType>(type)) {
    if (type->getName().contains("half"))
      return F16;
    if (type->getName().contains("bfloat16"))
      return BF16;
    if (const auto *derived = llvm::dyn_cast<llvm::DIDerivedType>(type))
      type = derived->getBaseType();
    else if (const auto *whole = llvm::dyn_cast<llvm::DICompositeType>(type))
      type = whole->getBaseType();
    else
      type = nullptr;
  }
  const auto *basic = llvm::cast_if_present<llvm::DIBasicType>(type);
  if (!basic)
    return F32;
  const ElementType floats[] = {U8, F16, F32, F64},
                    integers[] = {I8, I16, I32, I64},
                    naturals[] = {U8, U16, U32, U64};
  const ElementType *types =
      basic->getEncoding() == llvm::dwarf::DW_ATE_float ? floats
      : basic->getSignedness() == llvm::DIBasicType::Signedness::Signed
          ? integers
          : naturals;
  return basic->getName() == "__bf16"
             ? BF16
             : types[std::min(llvm::Log2_64(basic->getSizeInBits() / 8), 3U)];
}

static void writeArguments(llvm::raw_ostream &os, const KernelFacts &facts,
                           const llvm::Function *ir) {
  const llvm::DISubprogram *debug = ir ? ir->getSubprogram() : nullptr;
  std::vector<ArgumentSlot> slots = argumentSlots(facts, ir);
  os << "        args:" << (slots.empty() ? " []\n" : "\n");
  for (auto [index, slot] : llvm::enumerate(slots)) {
    auto isOfSame = [&](const ArgumentSlot &other) {
      return other.parameter == slot.parameter;
    };
    bool isField = llvm::count_if(slots, isOfSame) > 1;
    std::string name =
        ir && slot.parameter < ir->arg_size()
            ? ir->getArg(slot.parameter)->getName().split('.').first.str()
            : "";
    if (name.empty() || isField)
      name = (name.empty() ? "arg" : name + ".") + std::to_string(index);
    const llvm::DIType *type = nullptr;
    if (debug && !isField &&
        slot.parameter + 1 < debug->getType()->getTypeArray().size())
      type = debug->getType()->getTypeArray()[slot.parameter + 1];
    os << "          - {name: " << scalarText(name) << ", "
       << (slot.scalar ? "type: " + toString(*slot.scalar).str() + ", value: 1"
                       : bufferText(elementOf(type)))
       << "}\n";
  }
}

static Error writeGlobals(llvm::raw_ostream &os, StringRef object,
                          StringRef symbol, const llvm::Module &module) {
  WT_TRY(std::vector<DeviceVariable> variables, readVariables(object, symbol));
  StringRef heading = "        globals:\n";
  for (const DeviceVariable &variable : variables) {
    const llvm::GlobalVariable *global = module.getNamedGlobal(variable.symbol);
    if (!global || !variable.startsAsZero ||
        StringRef(variable.symbol).starts_with("__"))
      continue;
    SmallVector<llvm::DIGlobalVariableExpression *> debug;
    global->getDebugInfo(debug);
    ElementType type =
        elementOf(debug.empty() ? nullptr : debug[0]->getVariable()->getType());
    auto count = int64_t(module.getDataLayout().getTypeAllocSize(
                     global->getValueType())) /
                 byteSize(type);
    os << std::exchange(heading, "") << "          "
       << scalarText(llvm::demangle(variable.symbol)) << ": {"
       << (count > 1 ? bufferText(type, count)
                     : "type: " + toString(type).str() + ", value: 1")
       << "}\n";
  }
  return Error::success();
}

/// The macros to which the source gives a default, under `#ifndef`.
static std::vector<Parameter> macrosOf(StringRef text) {
  llvm::Regex pattern(
      "#[ \t]*ifndef[ \t]+([[:alnum:]_]+)[[:space:]]+#[ \t]*define[ \t]+"
      "([[:alnum:]_]+)[ \t]+([-[:alnum:]_.]+)");
  std::vector<Parameter> macros;
  for (SmallVector<StringRef> match; pattern.match(text, &match);
       text = text.drop_front(match[0].end() - text.begin()))
    if (match[1] == match[2] &&
        !llvm::is_contained(
            llvm::map_range(macros, std::mem_fn(&Parameter::name)), match[1]))
      macros.push_back({match[1].str(), {match[3].str()}});
  return macros;
}

static Expected<SourceBuild> openWithNames(SourceSpec source,
                                           StringRef directory,
                                           const Target &target,
                                           CompilePool &pool) {
  llvm::append_values(source.flags, "-g", "-fno-discard-value-names");
  return SourceBuild::open(
      {.directory = directory.str(), .mode = std::move(source)}, target, pool);
}

static Error draftCompiled(llvm::raw_ostream &os, SourceSpec source,
                           StringRef directory, const Target &target,
                           CompilePool &pool) {
  for (StringRef name : {"hipcc", "amdclang++", "clang++-22", "clang++"})
    if (source.compiler.empty() &&
        (llvm::sys::findProgramByName(name) || name == "clang++"))
      source.compiler = name;
  Expected<SourceBuild> build = openWithNames(source, directory, target, pool);
  // With no ROCm, a source that includes no HIP header still builds.
  if (!build && source.flags.size() == 1) {
    llvm::append_values(source.flags, "-nogpulib", "-nogpuinc");
    if (auto bare = llvm::expectedToOptional(
            openWithNames(source, directory, target, pool))) {
      llvm::consumeError(build.takeError());
      build = std::move(*bare);
    }
  }
  WT_CHECK(build.takeError());
  CompilePool::Pending pending = build->submit({});
  WT_TRY(BuiltSource built, SourceBuild::await(pending));
  if (!built.failure.empty())
    return makeError("{0}: {1}", source.file, built.failure);
  WT_TRY(std::vector<KernelFacts> kernels,
         readKernelFacts(built.code, *target.processor()));
  if (kernels.empty())
    return makeError("{0} defines no kernel", source.file);
  WT_TRY(std::string text,
         build->whole ? readWholeFile(source.file) : std::string());
  if (build->whole)
    os << "compiler: " << scalarText(source.compiler)
       << "\nflags: " << listText(source.flags) << '\n';
  writeParameters(os, macrosOf(text));
  llvm::LLVMContext context;
  std::unique_ptr<llvm::Module> module = tryToParse(build->ir(), context);
  for (const KernelFacts &facts : kernels) {
    std::array<uint32_t, 3> block =
        facts.requiredBlock.value_or(std::array<uint32_t, 3>{
            uint32_t(std::min(facts.maxBlockSize, 256)), 1, 1});
    os << llvm::formatv("  - name: {0}\n    workloads:\n      - grid: 1\n      "
                        "  block: [{1}]\n",
                        scalarText(ownName(facts.symbol, kernels)),
                        llvm::iterator_range(block));
    writeArguments(os, facts,
                   module ? module->getFunction(facts.symbol) : nullptr);
    if (module)
      WT_CHECK(writeGlobals(os, built.object, facts.symbol, *module));
  }
  return Error::success();
}

static Error draftTriton(llvm::raw_ostream &os, SourceSpec source,
                         StringRef directory, const Target &target,
                         CompilePool &pool) {
  if (!source.compiler.empty())
    os << "compiler: " << scalarText(source.compiler) << '\n';
  else
    source.compiler = usualCompiler(source);
  WT_TRY(Build build, askTriton(source, directory, target, pool, {}).get());
  if (!build.failure.empty())
    return makeError("{0}: {1}", source.file, build.failure);
  WT_TRY(json::Object answer, tritonAnswer(build.reply));
  const json::Array &kernels = *answer.getArray("kernels");
  if (kernels.empty())
    return makeError("{0} defines no kernel", source.file);
  // Kernels have different keywords, so each but the first is a comment.
  for (auto [index, value] : llvm::enumerate(kernels)) {
    const json::Object &kernel = *value.getAsObject();
    std::map<std::string, std::vector<std::string>> values;
    json::Path::Root root;
    fromJSON(*kernel.get("parameters"), values, root);
    values.try_emplace("num_warps",
                       std::vector<std::string>{"4", "1", "2", "8"});
    values.try_emplace("num_stages", std::vector<std::string>{"2", "1"});
    std::vector<Parameter> parameters;
    for (const auto &[name, own] : values)
      parameters.push_back(
          {name, own.empty() ? std::vector<std::string>{"32"} : own});
    std::string text;
    llvm::raw_string_ostream own(text);
    writeParameters(own, parameters);
    own << "  - name: " << scalarText(kernel.getString("name").value_or(""))
        << "\n    workloads:\n      - grid: 1\n        args:\n";
    for (const json::Value &each : *kernel.getArray("arguments")) {
      const json::Object &argument = *each.getAsObject();
      own << "          - {name: "
          << scalarText(argument.getString("name").value_or("")) << ", "
          << (argument.getBoolean("is_buffer") == true
                  ? bufferText(ElementType::F32)
                  : "type: i32, value: 1")
          << "}\n";
    }
    os << (index ? "\n# In a spec of its own:\n" : "");
    for (StringRef line : llvm::split(StringRef(text).rtrim(), '\n'))
      os << (index ? "# " : "") << line << '\n';
  }
  return Error::success();
}

Expected<std::string> wavetune::draftSpec(SourceSpec source,
                                          StringRef directory,
                                          const Target &target,
                                          CompilePool &pool) {
  std::string text;
  llvm::raw_string_ostream os(text);
  os << "# The grid, block, sizes and values are placeholders. They may be "
        "expressions\n# of the parameters, as in 'block: BLOCK'. A buffer's "
        "type may be a guess.\nsource: "
     << scalarText(std::filesystem::path(source.file)
                       .lexically_proximate(directory.str())
                       .string())
     << '\n';
  WT_CHECK((source.isTriton() ? draftTriton : draftCompiled)(
      os, source, directory, target, pool));
  return text;
}
