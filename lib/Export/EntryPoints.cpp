// An export's tables, as Runtime/Tables.h lays them out, and the functions that
// its header declares.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Parts.h"
#include "wavetune/Codegen/Emit.h"
#include "wavetune/Ops/Gemm/Storage.h"
#include "wavetune/Runtime/HipAbi.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Module.h"
#include "llvm/TargetParser/X86TargetParser.h"

#include "Runtime/Types.inc"

using namespace wavetune;
using llvm::Constant;
using llvm::GlobalValue;

static_assert(WAVETUNE_F32 == int(ElementType::F32) &&
              WAVETUNE_F16 == int(ElementType::F16) &&
              WAVETUNE_BF16 == int(ElementType::BF16) &&
              WAVETUNE_FP8 == int(ElementType::FP8) &&
              WAVETUNE_BF8 == int(ElementType::BF8) &&
              WAVETUNE_I8 == int(ElementType::I8) &&
              WAVETUNE_I32 == int(ElementType::I32));
static_assert(WAVETUNE_NO_ACTIVATION == int(Activation::None) &&
              WAVETUNE_RELU == int(Activation::Relu) &&
              WAVETUNE_GELU == int(Activation::Gelu) &&
              WAVETUNE_GELU_TANH == int(Activation::GeluTanh) &&
              WAVETUNE_RELU_NUM == int(Activation::ReluNum));

static_assert(WAVETUNE_FP4 == int(ElementType::FP4) &&
              WAVETUNE_SILU == int(Activation::Silu) &&
              WAVETUNE_SWIGLU == int(Activation::Swiglu));
static_assert(WAVETUNE_SCALE_TENSOR == int(Scale::Tensor) &&
              WAVETUNE_SCALE_ROW == int(Scale::Row) &&
              WAVETUNE_SCALE_COLUMN == int(Scale::Column) &&
              WAVETUNE_SCALE_BLOCK128 == int(Scale::Block128) &&
              WAVETUNE_SCALE_MX32 == int(Scale::Mx32));

/// As `wavetune3DispatchWith` makes it.
static std::array<int64_t, 23> keyOf(const GemmProblem &p) {
  return {p.batch,
          p.hasRange() ? 0 : p.m,
          p.n,
          p.k,
          int(p.aType),
          int(p.bType),
          int(p.cType),
          p.transA,
          p.transB,
          p.accumulate,
          p.bias,
          int(p.activation),
          int(p.alpha),
          int(p.beta),
          int(p.scaleA),
          int(p.scaleB),
          p.transScaleA.has_value(),
          p.transScaleB.has_value(),
          p.shuffleB,
          p.shuffleScales,
          p.groups,
          p.encoding == Fp8Kind::Fnuz,
          p.packedB};
}

static int64_t cpuFeaturesOf(const Target &target) {
  if (!target.isHost())
    return 0;
  SmallVector<StringRef> names;
  for (StringRef feature : llvm::split(target.hostIsa()->features, ','))
    names.push_back(feature.drop_front());
  std::array<uint32_t, 4> mask = llvm::X86::getCpuSupportsMask(names);
  // Host.c reads one word, so a feature in a later one is never found.
  return mask[0] | int64_t(mask[1] || mask[2] || mask[3]) << 32;
}

namespace {
class EntryPoints {
public:
  EntryPoints(const Export &library, llvm::Module &module)
      : library(library), module(module), builder(module.getContext()) {}

  void emit();
  /// Defines what Host.c takes from libgcc, for a CPU that has every feature.
  void assumeThisCpu();

private:
  Constant *number(int64_t value) { return builder.getInt64(value); }
  Constant *numbers(ArrayRef<int64_t> values) {
    return llvm::ConstantDataArray::get(module.getContext(), values);
  }
  Constant *null() { return Constant::getNullValue(builder.getPtrTy()); }
  static Constant *record(ArrayRef<Constant *> fields) {
    return llvm::ConstantStruct::getAnon(fields);
  }
  llvm::GlobalVariable *addressOf(Constant *value) {
    return new llvm::GlobalVariable(module, value->getType(),
                                    /*isConstant=*/true,
                                    GlobalValue::PrivateLinkage, value);
  }
  Constant *text(StringRef value) {
    return addressOf(
        llvm::ConstantDataArray::getString(module.getContext(), value));
  }
  llvm::GlobalVariable *table(ArrayRef<Constant *> rows) {
    return addressOf(llvm::ConstantArray::get(
        llvm::ArrayType::get(rows.front()->getType(), rows.size()), rows));
  }

  /// All arguments are pointers.
  llvm::Function *declare(StringRef name, llvm::Type *result, size_t arguments);
  /// Starts the body of a function.
  llvm::Function *define(StringRef name, llvm::Type *result, size_t arguments);
  llvm::Function *defineSize(StringRef name, int64_t bytes);
  /// Defines `name` as a call of `callee` with `bound`, and then its own
  /// arguments.
  llvm::Function *forward(StringRef name, size_t arguments,
                          llvm::Function *callee,
                          ArrayRef<llvm::Value *> bound);

  Constant *kernelRow(const std::optional<ExportedKernel> &kernel);
  Constant *functionRow(const ExportedFunction &function);
  Constant *libraryRow(Constant *functions);
  void defineCall(const ExportedFunction &function, Constant *tables,
                  llvm::Value *row);
  void definePacking(const GemmProblem &problem);
  void defineShared(Constant *tables);

  const Export &library;
  llvm::Module &module;
  llvm::IRBuilder<> builder;
  /// Of the functions whose rows have been made.
  int64_t buckets = 0;
};
} // namespace

llvm::Function *EntryPoints::declare(StringRef name, llvm::Type *result,
                                     size_t arguments) {
  auto *type = llvm::FunctionType::get(
      result, SmallVector<llvm::Type *>(arguments, builder.getPtrTy()),
      /*isVarArg=*/false);
  return llvm::cast<llvm::Function>(
      module.getOrInsertFunction(name, type).getCallee());
}

llvm::Function *EntryPoints::define(StringRef name, llvm::Type *result,
                                    size_t arguments) {
  llvm::Function *function = declare(name, result, arguments);
  builder.SetInsertPoint(
      llvm::BasicBlock::Create(module.getContext(), "", function));
  return function;
}

llvm::Function *EntryPoints::defineSize(StringRef name, int64_t bytes) {
  llvm::Function *function = define(name, builder.getInt64Ty(), 0);
  builder.CreateRet(number(bytes));
  return function;
}

llvm::Function *EntryPoints::forward(StringRef name, size_t arguments,
                                     llvm::Function *callee,
                                     ArrayRef<llvm::Value *> bound) {
  llvm::Function *function = define(name, callee->getReturnType(), arguments);
  SmallVector<llvm::Value *> values(bound);
  llvm::append_range(values, llvm::make_pointer_range(function->args()));
  builder.CreateRet(builder.CreateCall(callee, values));
  return function;
}

Constant *EntryPoints::kernelRow(const std::optional<ExportedKernel> &kernel) {
  if (!kernel)
    return record({null(), number(0), null(), number(0)});
  if (library.isHost())
    return record(
        {declare(kernel->objectSymbol, builder.getVoidTy(), 0), number(0),
         null(),
         number(kernel->extension ? 1 << kernel->extension->cpuidBit : 0)});

  llvm::GlobalVariable *code = addressOf(llvm::ConstantDataArray::getString(
      module.getContext(), kernel->binary, /*AddNull=*/false));
  // The runtime reads the ELF structures in place.
  code->setAlignment(llvm::Align(256));
  SmallVector<Constant *> launches;
  for (const auto &[symbol, grid, block, growth] : kernel->plan.launches)
    launches.push_back(record(
        {text(symbol),
         numbers({grid[0], grid[1], grid[2], block[0], block[1], block[2],
                  growth.blocks, growth.unit, growth.fixed})}));
  return record({code, number(launches.size()), table(launches), number(0)});
}

Constant *EntryPoints::functionRow(const ExportedFunction &function) {
  SmallVector<Constant *> kernels;
  SmallVector<int64_t> ends;
  for (const ExportedBucket &bucket : function.buckets) {
    ends.push_back(bucket.problem.m);
    for (const std::optional<ExportedKernel> &kernel : bucket.kernels)
      kernels.push_back(kernelRow(kernel));
  }
  const GemmProblem &p = function.problem;
  LaunchPlan largest = {.workspaceBytes = function.workspaceBytes()};
  SmallVector<Constant *> operands;
  int64_t least = p.hasRange() ? p.leastM : p.m;
  for (auto [position, operand, next] :
       llvm::enumerate(p.at(p.hasRange() ? 1 : p.m).operands(),
                       p.at(p.hasRange() ? 2 : p.m).operands())) {
    int64_t perRow = next.bytes() - operand.bytes();
    operands.push_back(record(
        {text(position < GemmProblem::Workspace || operand.name.contains('_')
                  ? operand.name
                  : operand.title),
         numbers({largest.bytesOf(operand) - perRow, perRow, operand.role,
                  p.argumentAt(position)})}));
  }
  return record({numbers(keyOf(p)),
                 numbers({p.lda, p.ldb, p.ldc, p.strideA.value_or(-1),
                          p.strideB.value_or(-1), p.strideC.value_or(-1)}),
                 text(library.functionName(p)), number(alignmentOf(library, p)),
                 number(int64_t(operands.size())), table(operands),
                 numbers({least, int64_t(ends.size())}),
                 addressOf(numbers(ends)),
                 number(std::exchange(buckets, buckets + int64_t(ends.size()))),
                 table(kernels)});
}

Constant *EntryPoints::libraryRow(Constant *functions) {
  SmallVector<Constant *> targets;
  for (const Target &target : library.targets)
    targets.push_back(record(
        {text(target.apparent().str()), number(cpuFeaturesOf(target)),
         number(target.numCu().value_or(0)),
         number(target.processor() && target.processor()->cusPerUnit > 1)}));
  SmallVector<Constant *> abi;
  for (const hip::PropertyLayout &at :
       {hip::oldProperties, hip::r0600Properties})
    abi.append({number(at.size), number(at.multiProcessorCount),
                number(at.gcnArchName)});
  abi.append({number(hip::launchBufferPointer), number(hip::launchBufferSize),
              number(hip::launchEnd)});

  llvm::GlobalVariable *state = addressOf(null());
  state->setConstant(false);
  return record(
      {declare(library.isHost() ? "wavetune3StartHost" : "wavetune3StartHip",
               builder.getInt32Ty(), 2),
       text(describeTargets(library)), number(targets.size()), table(targets),
       number(library.functions.size()), number(buckets), functions, state,
       record(abi)});
}

void EntryPoints::defineCall(const ExportedFunction &function, Constant *tables,
                             llvm::Value *row) {
  std::string name = library.functionName(function.problem);
  SmallVector<llvm::Type *> types = {builder.getPtrTy()};
  for (const Operand &operand : function.problem.operands())
    types.push_back(operand.isPointer()             ? builder.getPtrTy()
                    : operand.role == Operand::Size ? builder.getInt64Ty()
                                                    : builder.getFloatTy());
  llvm::Function *entry = llvm::Function::Create(
      llvm::FunctionType::get(builder.getInt32Ty(), types, /*isVarArg=*/false),
      GlobalValue::ExternalLinkage, name, module);
  builder.SetInsertPoint(
      llvm::BasicBlock::Create(module.getContext(), "", entry));
  auto *listType = llvm::ArrayType::get(builder.getInt64Ty(), maxOperands);
  llvm::Value *list = builder.CreateAlloca(listType);
  builder.CreateStore(Constant::getNullValue(listType), list);
  for (llvm::Argument &argument : llvm::drop_begin(entry->args()))
    builder.CreateStore(
        &argument,
        builder.CreateConstGEP2_64(listType, list, 0, argument.getArgNo() - 1));
  builder.CreateRet(
      builder.CreateCall(declare("wavetune3Call", builder.getInt32Ty(), 4),
                         {tables, row, entry->getArg(0), list}));
  defineSize(workspaceSizeName(name), function.workspaceBytes());
  if (function.problem.packedB)
    definePacking(function.problem);
}

void EntryPoints::definePacking(const GemmProblem &problem) {
  Storage from = storageOf(problem.withPackedB(false), GemmProblem::B),
          to = storageOf(problem, GemmProblem::B);
  std::string name = packName(library.functionName(problem));
  int64_t bytes = byteSize(to.type);
  bool isDense = to.order != Storage::Panels;
  Constant *packing = addressOf(record(
      {text(name),
       numbers({to.extent() * bytes, from.extent() * bytes, bytes,
                to.isShared() ? 1 : to.matrices, to.parts, to.outer / to.parts,
                to.inner, from.indexOf(1, 0, 0), from.indexOf(0, 1, 0),
                from.indexOf(0, 0, 1), isDense ? 1 : Storage::panelRows,
                isDense ? to.inner : to.panelDepth(), to.run(),
                to.flippedBits()})}));
  forward(name, 2, declare("wavetune3Pack", builder.getInt32Ty(), 3),
          {packing});
  defineSize(name + "_size", to.extent() * bytes);
}

/// The functions that another export of the same name has too.
void EntryPoints::defineShared(Constant *tables) {
  forward(lastErrorName(library), 0,
          declare("wavetune3LastError", builder.getPtrTy(), 0), {})
      ->setLinkage(GlobalValue::WeakAnyLinkage);

  int64_t largest = 0;
  for (const ExportedFunction &function : library.functions)
    largest = std::max(largest, function.workspaceBytes());
  std::string name = dispatcherName(library), size = workspaceSizeName(name);
  std::string suffix = "_" + exportId(library);
  // Other languages, which read no header, call the plain names.
  llvm::GlobalAlias::create(
      GlobalValue::WeakAnyLinkage, name,
      forward(name + suffix, 7,
              declare("wavetune3Dispatch", builder.getInt32Ty(), 9),
              {tables, text(name)}));
  llvm::GlobalAlias::create(
      GlobalValue::WeakAnyLinkage, name + "_ex",
      forward(name + "_ex" + suffix, 8,
              declare("wavetune3DispatchWith", builder.getInt32Ty(), 10),
              {tables, text(name)}));
  llvm::GlobalAlias::create(GlobalValue::WeakAnyLinkage, size,
                            defineSize(size + suffix, largest));
}

void EntryPoints::assumeThisCpu() {
  llvm::GlobalVariable *model = addressOf(numbers({-1, -1}));
  model->setName("__cpu_model");
  llvm::Function *init = define("__cpu_indicator_init", builder.getVoidTy(), 0);
  builder.CreateRetVoid();
  for (GlobalValue *symbol : std::array<GlobalValue *, 2>{model, init}) {
    symbol->setLinkage(GlobalValue::ExternalLinkage);
    symbol->setVisibility(GlobalValue::HiddenVisibility);
  }
}

void EntryPoints::emit() {
  auto sorted = llvm::to_vector(llvm::make_pointer_range(library.functions));
  llvm::sort(sorted, [](const ExportedFunction *a, const ExportedFunction *b) {
    return std::pair(keyOf(a->problem), a->problem) <
           std::pair(keyOf(b->problem), b->problem);
  });
  SmallVector<Constant *> rows;
  for (const ExportedFunction *function : sorted)
    rows.push_back(functionRow(*function));
  llvm::GlobalVariable *functions = table(rows);
  Constant *tables = addressOf(libraryRow(functions));

  for (auto [index, function] : llvm::enumerate(sorted)) {
    llvm::Value *row = builder.CreateConstGEP2_64(functions->getValueType(),
                                                  functions, 0, index);
    defineCall(*function, tables, row);
  }
  defineShared(tables);
}

Expected<std::string> wavetune::makeEntryPoints(const Export &library,
                                                Linking linking) {
  llvm::LLVMContext context;
  llvm::Module module(library.name, context);
  module.setDataLayout("e-i64:64");
  EntryPoints entryPoints(library, module);
  entryPoints.emit();
  if (linking == Linking::Shared && library.isHost())
    entryPoints.assumeThisCpu();
  // These run before anything has asked what the CPU can do.
  WT_TRY(Target oldest, Target::parse("host:x86-64:sse2"));
  return emitHostObject(module, oldest);
}
