// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "LaunchCheck.h"

#include "wavetune/Ops/UserKernel/UserCode.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/DataLayout.h"
#include "llvm/IR/Function.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/Operator.h"
#include "llvm/Support/AMDGPUAddrSpace.h"

using namespace wavetune;

namespace {

/// A pointer or a scalar among a kernel's argument bytes.
struct Slot {
  enum Kind : uint8_t { Pointer, Integer, Float, BFloat, Unknown, Lds };

  std::string str() const {
    switch (kind) {
    case Pointer:
      return "a buffer";
    case Integer:
      return llvm::formatv("i{0} or u{0}", 8 * size);
    case Float:
      return llvm::formatv("f{0}", 8 * size);
    case BFloat:
      return "bf16";
    case Unknown:
      return llvm::formatv("a value of {0} bytes", size);
    case Lds:
      return "a pointer to LDS";
    }
    llvm_unreachable("every kind is handled");
  }

  Kind kind;
  uint64_t size;
  uint64_t offset = 0;
};

} // namespace

static Slot slotOf(const KernelArgument &argument) {
  const auto *scalar = std::get_if<ScalarArgument>(&argument.value);
  if (!scalar)
    return {Slot::Pointer, 8};
  Slot::Kind kind = isInteger(scalar->type)             ? Slot::Integer
                    : scalar->type == ElementType::BF16 ? Slot::BFloat
                                                        : Slot::Float;
  return {kind, uint64_t(byteSize(scalar->type))};
}

static void flatten(llvm::Type *type, uint64_t offset,
                    const llvm::DataLayout &layout, std::vector<Slot> &slots) {
  auto repeat = [&](llvm::Type *element, uint64_t count) {
    for (uint64_t i = 0; i < count; ++i)
      flatten(element, offset + i * layout.getTypeAllocSize(element), layout,
              slots);
  };
  if (auto *record = llvm::dyn_cast<llvm::StructType>(type)) {
    for (auto [field, start] :
         llvm::zip_equal(record->elements(),
                         layout.getStructLayout(record)->getMemberOffsets()))
      flatten(field, offset + start, layout, slots);
  } else if (auto *array = llvm::dyn_cast<llvm::ArrayType>(type)) {
    repeat(array->getElementType(), array->getNumElements());
  } else if (auto *vector = llvm::dyn_cast<llvm::FixedVectorType>(type)) {
    repeat(vector->getElementType(), vector->getNumElements());
  } else {
    Slot::Kind kind = type->isPointerTy()   ? Slot::Pointer
                      : type->isIntegerTy() ? Slot::Integer
                      : type->isBFloatTy()  ? Slot::BFloat
                                            : Slot::Float;
    slots.push_back({kind, layout.getTypeStoreSize(type), offset});
  }
}

static std::vector<Slot> slotsOf(const KernelFacts &facts,
                                 const llvm::Function *ir) {
  std::vector<Slot> slots;
  for (auto [i, parameter] : llvm::enumerate(facts.parameters)) {
    Slot slot = {Slot::Unknown, parameter.size, parameter.offset};
    if (parameter.kind == "global_buffer") {
      slot.kind = Slot::Pointer;
    } else if (parameter.kind == "dynamic_shared_pointer") {
      slot.kind = Slot::Lds;
    } else if (ir && ir->arg_size() == facts.parameters.size()) {
      const llvm::Argument *argument = ir->getArg(i);
      flatten(argument->hasByRefAttr() ? argument->getParamByRefType()
                                       : argument->getType(),
              parameter.offset, ir->getDataLayout(), slots);
      continue;
    }
    slots.push_back(slot);
  }
  return slots;
}

static Error checkArguments(const KernelWorkload &workload, StringRef symbol,
                            ArrayRef<Slot> slots) {
  if (workload.arguments.size() != slots.size())
    return makeError(
        "{0}: workload '{1}' has {2} argument(s), but '{3}' takes {4}: ({5})",
        workload.place, workload.name, workload.arguments.size(), symbol,
        slots.size(),
        llvm::join(llvm::map_range(slots, std::mem_fn(&Slot::str)), ", "));
  for (auto [argument, real] : llvm::zip_equal(workload.arguments, slots)) {
    Slot given = slotOf(argument);
    bool anyScalar = real.kind == Slot::Unknown && given.kind != Slot::Pointer;
    if (given.size != real.size || (given.kind != real.kind && !anyScalar))
      return makeError("{0}: argument '{1}' is {2}, but '{3}' takes {4} there",
                       argument.place, argument.name, given.str(), symbol,
                       real.str());
    if (real.offset % real.size != 0)
      return makeError("{0}: '{1}' reads argument '{2}' from a packed struct, "
                       "which a spec cannot describe; sweep the application",
                       argument.place, symbol, argument.name);
  }
  return Error::success();
}

static KernelWorkload pad(KernelWorkload workload, ArrayRef<Slot> slots,
                          uint64_t size) {
  std::vector<KernelArgument> padded;
  uint64_t end = 0;
  auto padTo = [&](uint64_t offset) {
    for (; end < offset; ++end)
      padded.push_back(
          {workload.place, "padding", ScalarArgument{ElementType::U8}});
  };
  for (auto [argument, slot] : llvm::zip_equal(workload.arguments, slots)) {
    padTo(slot.offset);
    padded.push_back(std::move(argument));
    end += slot.size;
  }
  padTo(size);
  workload.arguments = std::move(padded);
  return workload;
}

static Error checkBlock(const KernelWorkload &workload,
                        const KernelFacts &facts, const Processor &processor) {
  const auto &block = workload.block;
  uint64_t threads = uint64_t(block[0]) * block[1] * block[2];
  if (threads > uint64_t(facts.maxBlockSize))
    return makeError("a block has {0} threads, but '{1}' allows {2}; use a "
                     "smaller block, or raise its launch bounds",
                     threads, facts.symbol, facts.maxBlockSize);
  if (facts.requiredBlock && *facts.requiredBlock != block)
    return makeError("the block is [{0}], but '{1}' is compiled for [{2}]",
                     llvm::iterator_range(block), facts.symbol,
                     llvm::iterator_range(*facts.requiredBlock));
  if (workload.dynamicLdsBytes > processor.ldsBytes - facts.ldsBytes)
    return makeError("dynamic_lds is {0}, but '{1}' leaves {2} bytes on {3}",
                     workload.dynamicLdsBytes, facts.symbol,
                     processor.ldsBytes - facts.ldsBytes, processor.name);
  return Error::success();
}

Expected<std::vector<KernelWorkload>>
wavetune::fitWorkloads(ArrayRef<KernelWorkload> workloads,
                       const KernelFacts &facts, const llvm::Function *ir,
                       const Processor &processor) {
  std::vector<Slot> slots = slotsOf(facts, ir);
  uint64_t size = 0;
  for (const KernelParameter &parameter : facts.parameters)
    size = parameter.offset + parameter.size;
  std::vector<KernelWorkload> fitted;
  for (const KernelWorkload &workload : workloads) {
    WT_CHECK(
        withContext(workload.place, checkBlock(workload, facts, processor)));
    WT_CHECK(checkArguments(workload, facts.symbol, slots));
    fitted.push_back(pad(workload, slots, size));
  }
  return fitted;
}

std::vector<ArgumentSlot> wavetune::argumentSlots(const KernelFacts &facts,
                                                  const llvm::Function *ir) {
  std::vector<ArgumentSlot> slots;
  for (const Slot &slot : slotsOf(facts, ir)) {
    size_t later =
        llvm::count_if(facts.parameters, [&](const KernelParameter &each) {
          return each.offset > slot.offset;
        });
    using enum ElementType;
    const ElementType integers[] = {I8, I16, I32, I64},
                      floats[] = {U8, F16, F32, F64};
    ElementType type = (slot.kind == Slot::Float
                            ? floats
                            : integers)[std::min(llvm::Log2_64(slot.size), 3U)];
    slots.push_back(
        {facts.parameters.size() - later - 1,
         slot.kind == Slot::Pointer
             ? std::nullopt
             : std::optional(slot.kind == Slot::BFloat ? BF16 : type)});
  }
  return slots;
}

static bool mayBeWritten(const llvm::Value &pointer) {
  return llvm::any_of(pointer.users(), [](const llvm::User *user) {
    if (llvm::isa<llvm::GEPOperator, llvm::AddrSpaceCastOperator>(user))
      return mayBeWritten(*user);
    // A constant that holds the address, as `llvm.used` does, writes nothing.
    return !llvm::isa<llvm::LoadInst, llvm::Constant>(user);
  });
}

/// Returns whether every workload sets the variable.
static bool claim(StringRef symbol,
                  llvm::MutableArrayRef<KernelWorkload> workloads) {
  size_t count = 0;
  for (KernelWorkload &workload : workloads) {
    for (KernelArgument &global : workload.globals) {
      if (global.name == symbol || global.name == llvm::demangle(symbol)) {
        global.name = symbol;
        ++count;
      }
    }
  }
  return count == workloads.size();
}

Error wavetune::fitVariables(StringRef object, StringRef symbol,
                             const llvm::Function *ir,
                             llvm::MutableArrayRef<KernelWorkload> workloads) {
  WT_TRY(std::vector<DeviceVariable> variables, readVariables(object, symbol));
  for (const DeviceVariable &variable : variables) {
    // These are the device libraries' own.
    if (StringRef(variable.symbol).starts_with("__") ||
        claim(variable.symbol, workloads))
      continue;
    const llvm::GlobalVariable *global =
        ir ? ir->getParent()->getNamedGlobal(variable.symbol) : nullptr;
    bool isFixed =
        global && global->isConstant() && !global->isExternallyInitialized();
    bool isWritten =
        global && !global->isConstant() &&
        global->getAddressSpace() == llvm::AMDGPUAS::GLOBAL_ADDRESS &&
        mayBeWritten(*global);
    if (isWritten || (variable.startsAsZero && !isFixed))
      return makeError(
          "'{0}' uses the variable '{1}', which {2}, so its times would be of "
          "other work; give it under each workload's 'globals'",
          llvm::demangle(symbol), llvm::demangle(variable.symbol),
          isWritten ? "a sweep does not restore between launches"
                    : "nothing sets in a sweep");
  }
  return Error::success();
}
