// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "GemmChoice.h"
#include "wavetune/Codegen/Builder.h"
#include "wavetune/Gemm/AmdShape.h"
#include "wavetune/Gemm/Plan.h"
#include "wavetune/Transforms/Passes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace wavetune {
#define GEN_PASS_DEF_LOWERGEMM
#include "wavetune/Transforms/Passes.h.inc"
} // namespace wavetune

using namespace mlir;
using namespace wavetune;

static Error checkLayout(ShapedType type, const Target &target) {
  if (auto tensor = dyn_cast<RankedTensorType>(type))
    return tensor.getEncoding() ? makeError("a tensor has an encoding")
                                : Error::success();
  auto memref = cast<MemRefType>(type);
  SmallVector<int64_t> strides;
  int64_t offset = 0;
  if (failed(memref.getStridesAndOffset(strides, offset)) ||
      !memref.areTrailingDimsContiguous(memref.getRank()))
    return makeError("{0} is not dense and row-major", type);
  Attribute space = memref.getMemorySpace();
  bool global = space == gpu::AddressSpaceAttr::get(
                             type.getContext(), gpu::AddressSpace::Global) ||
                (isa_and_nonnull<IntegerAttr>(space) &&
                 memref.getMemorySpaceAsInt() == 1);
  if (space && (target.isHost() || !global))
    return makeError("{0} is not in the device's main memory", type);
  if (!target.isHost() &&
      (ShapedType::isDynamic(offset) ||
       offset * memref.getElementTypeBitWidth() / 8 % chunkBytes != 0))
    return makeError("{0} may not be aligned to {1} bytes", type, chunkBytes);
  return Error::success();
}

static Error checkLowerable(Operation *op, const LinalgGemm &gemm,
                            const Target &target) {
  if (op->getParentOfType<gpu::GPUModuleOp>() ||
      op->getParentOfType<gpu::LaunchOp>())
    return makeError("it is inside a GPU kernel");
  if (isa<MemRefType>(gemm.c.getType()) &&
      (gemm.c == gemm.a || gemm.c == gemm.b))
    return makeError("its output is also an input");
  for (Value operand : {gemm.a, gemm.b, gemm.c})
    WT_CHECK(checkLayout(cast<ShapedType>(operand.getType()), target));
  return Error::success();
}

namespace {
/// Emits what stands in for one op.
class Replacement {
public:
  explicit Replacement(const GemmChoice &choice)
      : choice(choice), builder(choice.op->getLoc(), choice.op),
        onHost(choice.target.isHost()) {}

  void emit(Operation *kernels);

private:
  Value allocate(MemRefType type);
  Value bufferOf(Value operand);
  void copy(Value from, Value to);
  void inRegion(llvm::function_ref<void()> emitBody);
  Value pointerTo(Value buffer);
  void launch(Operation *kernels, const Launch &launch, ValueRange pointers);
  void multiply(Operation *kernels, SmallVector<Value> buffers);

  const GemmChoice &choice;
  ImplicitLocOpBuilder builder;
  bool onHost;
};
} // namespace

/// Keeps the buffer deallocation pipeline away from what `op` makes or frees.
static void markManual(Operation *op) {
  op->setAttr(bufferization::BufferizationDialect::kManualDeallocation,
              UnitAttr::get(op->getContext()));
}

Value Replacement::allocate(MemRefType type) {
  if (onHost)
    return memref::AllocOp::create(builder, type,
                                   builder.getI64IntegerAttr(64));
  return gpu::AllocOp::create(builder, type, Type(), ValueRange(), ValueRange(),
                              ValueRange())
      .getMemref();
}

Value Replacement::bufferOf(Value operand) {
  auto tensor = dyn_cast<RankedTensorType>(operand.getType());
  if (!tensor)
    return operand;
  return bufferization::ToBufferOp::create(
      builder, MemRefType::get(tensor.getShape(), tensor.getElementType()),
      operand, /*read_only=*/true);
}

Value Replacement::pointerTo(Value buffer) {
  auto type = cast<MemRefType>(buffer.getType());
  Value address =
      memref::ExtractAlignedPointerAsIndexOp::create(builder, buffer);
  if (type.getStridesAndOffset().second != 0) {
    Value offset =
        memref::ExtractStridedMetadataOp::create(builder, buffer).getOffset();
    Value bytes = arith::ConstantIndexOp::create(
        builder, type.getElementTypeBitWidth() / 8);
    address = arith::AddIOp::create(
        builder, address, arith::MulIOp::create(builder, offset, bytes));
  }
  return LLVM::IntToPtrOp::create(
      builder, LLVM::LLVMPointerType::get(builder.getContext(), onHost ? 0 : 1),
      arith::IndexCastOp::create(builder, builder.getI64Type(), address)
          .getResult());
}

void Replacement::launch(Operation *kernels, const Launch &launch,
                         ValueRange pointers) {
  if (onHost) {
    LLVM::CallOp::create(builder, cast<LLVM::LLVMFuncOp>(kernels), pointers);
    return;
  }
  auto dimensions = [&](const std::array<uint32_t, 3> &sizes) {
    auto size = [&](int axis) {
      return arith::ConstantIndexOp::create(builder, sizes[axis]).getResult();
    };
    return gpu::KernelDim3{size(0), size(1), size(2)};
  };
  gpu::KernelDim3 grid = dimensions(launch.grid),
                  block = dimensions(launch.block);
  gpu::LaunchFuncOp::create(
      builder,
      cast<gpu::GPUModuleOp>(kernels).lookupSymbol<gpu::GPUFuncOp>(
          launch.symbol),
      grid, block, Value(), pointers);
}

void Replacement::copy(Value from, Value to) {
  if (onHost)
    memref::CopyOp::create(builder, from, to);
  else
    gpu::MemcpyOp::create(builder, Type(), ValueRange(), to, from);
}

/// Later passes see a buffer as used where its address is taken, and not in the
/// kernel. A region keeps the two together; without it, they let the buffer be
/// overwritten or freed before the kernel runs.
void Replacement::inRegion(llvm::function_ref<void()> emitBody) {
  auto region = scf::ExecuteRegionOp::create(builder, TypeRange());
  region.setNoInline(true);
  OpBuilder::InsertionGuard guard(builder);
  builder.createBlock(&region.getRegion());
  emitBody();
  scf::YieldOp::create(builder);
}

void Replacement::multiply(Operation *kernels, SmallVector<Value> buffers) {
  GemmPlan plan = planGemm(choice.gemm.problem, choice.params, choice.target);
  Value workspace;
  if (plan.workspaceBytes) {
    workspace =
        allocate(MemRefType::get(plan.workspaceBytes, builder.getI8Type()));
    buffers.push_back(workspace);
  }

  // The workspace is freed outside this region, and so never before its end.
  inRegion([&] {
    auto pointers = llvm::map_to_vector(
        buffers, [&](Value buffer) { return pointerTo(buffer); });
    if (!workspace)
      pointers.push_back(
          LLVM::ZeroOp::create(builder, pointers.front().getType()));
    for (const Launch &each : plan.launches)
      launch(kernels, each, pointers);
  });

  if (workspace && onHost) {
    markManual(workspace.getDefiningOp());
    markManual(memref::DeallocOp::create(builder, workspace));
  } else if (workspace) {
    gpu::DeallocOp::create(builder, Type(), ValueRange(), workspace);
  }
}

void Replacement::emit(Operation *kernels) {
  const LinalgGemm &gemm = choice.gemm;
  // A tensor cannot change, so the sums go to a copy.
  auto tensor = dyn_cast<RankedTensorType>(gemm.c.getType());
  Value sums = tensor ? allocate(MemRefType::get(tensor.getShape(),
                                                 tensor.getElementType()))
                      : gemm.c;

  inRegion([&] {
    if (tensor)
      copy(bufferOf(gemm.c), sums);
    multiply(kernels, {bufferOf(gemm.a), bufferOf(gemm.b), sums});
  });

  // The result is not writable: a later kernel's read of it folds to a read of
  // `sums`, which bufferization does not see.
  if (tensor)
    choice.op->replaceAllUsesWith(bufferization::ToTensorOp::create(
        builder, tensor, sums, /*restrict=*/true, /*writable=*/false));
  choice.op->erase();
}

/// Moves the functions of `kernel` into `table`, and returns the last, which
/// is the one to call. Kernels share their declarations.
static Operation *mergeHostKernel(OwningOpRef<ModuleOp> kernel,
                                  SymbolTable &table) {
  Operation *last = nullptr;
  for (auto function :
       llvm::make_early_inc_range(kernel->getOps<LLVM::LLVMFuncOp>())) {
    StringAttr name = function.getSymNameAttr();
    if (function.isExternal() && table.lookup(name))
      continue;
    function->remove();
    // A name that is taken gets a suffix, which the later functions must use.
    StringAttr given = table.insert(function);
    kernel->walk([&](LLVM::AddressOfOp address) {
      if (address.getGlobalName() == name)
        address.setGlobalName(given);
    });
    if (!function.isExternal())
      function.setLinkage(LLVM::Linkage::Internal);
    last = function;
  }
  return last;
}

/// Builds the kernels for `choice` into `module`, under a name that is free.
static Operation *addKernels(ModuleOp module, const GemmChoice &choice,
                             SymbolTableCollection &symbols) {
  Operation *kernels = buildGemm(choice.op->getLoc(), choice.gemm.problem,
                                 choice.params, choice.target);
  SymbolTable &table = symbols.getSymbolTable(module);
  if (choice.target.isHost())
    return mergeHostKernel(cast<ModuleOp>(kernels), table);
  table.insert(kernels);
  Builder builder(module);
  kernels->setAttr(targetAttrName, builder.getStringAttr(choice.target.str()));
  module->setAttr(gpu::GPUDialect::getContainerModuleAttrName(),
                  builder.getUnitAttr());
  return kernels;
}

namespace {
struct LowerGemmPass : wavetune::impl::LowerGemmBase<LowerGemmPass> {
  using Base::Base;

  void getDependentDialects(DialectRegistry &registry) const override {
    registerKernelDialects(registry);
    registry.insert<bufferization::BufferizationDialect, memref::MemRefDialect,
                    scf::SCFDialect>();
  }

  void runOnOperation() override {
    FailureOr<PassContext> context = PassContext::create(
        getOperation(), {db, target, numCu, numXcd, strict, overrideOwn});
    if (failed(context))
      return signalPassFailure();
    auto choices = chooseGemms(getOperation(), *context, checkLowerable);
    context->finish();
    if (failed(choices))
      return signalPassFailure();
    SymbolTableCollection symbols;
    std::map<std::tuple<Operation *, std::string, GemmProblem, GemmParams>,
             Operation *>
        built;
    // Users come first, since each choice holds the values that its op reads.
    for (const GemmChoice &choice : llvm::reverse(*choices)) {
      auto module = choice.op->getParentOfType<ModuleOp>();
      Operation *&kernels = built[{module, choice.target.str(),
                                   choice.gemm.problem, choice.params}];
      if (!kernels)
        kernels = addKernels(module, choice, symbols);
      Replacement(choice).emit(kernels);
    }
  }
};
} // namespace
