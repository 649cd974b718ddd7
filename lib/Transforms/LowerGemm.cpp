// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "DeviceOps.h"
#include "Replacement.h"
#include "wavetune/Codegen/Builder.h"
#include "wavetune/Ops/Gemm/AmdShape.h"
#include "wavetune/Ops/Gemm/Kernels/Build.h"
#include "wavetune/Ops/Gemm/Linalg/Coverage.h"
#include "wavetune/Ops/Gemm/Linalg/Elementwise.h"
#include "wavetune/Ops/Gemm/Linalg/Views.h"
#include "wavetune/Transforms/Passes.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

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
  if (failed(memref.getStridesAndOffset(strides, offset)) || !stridesOf(memref))
    return makeError("{0} is not row-major with static strides", type);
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
                            const Target &target, bool copy) {
  if (op->getParentOfType<gpu::GPUModuleOp>() ||
      op->getParentOfType<gpu::LaunchOp>())
    return makeError("it is inside a GPU kernel");
  if (isa<MemRefType>(gemm.c.getType()) &&
      (gemm.c == gemm.a || gemm.c == gemm.b))
    return makeError("its output is also an input");
  // The check at run time cannot tell rows that take turns from an overlap.
  if (gemm.problem.ldc &&
      llvm::is_contained({rootOf(gemm.a), rootOf(gemm.b)}, rootOf(gemm.c)))
    return makeError("its output has gaps, and is a view of an input's buffer");
  for (Value operand : {gemm.a, gemm.b, gemm.c}) {
    WT_CHECK(checkLayout(cast<ShapedType>(operand.getType()), target));
    if (auto memref = dyn_cast<MemRefType>(operand.getType());
        memref && copy && !target.isHost() && !isOnDevice(operand) &&
        !memref.getLayout().isIdentity())
      return makeError("gpu.memcpy cannot copy {0}; if it is device memory, "
                       "give the option copy=false",
                       Type(memref));
  }
  return Error::success();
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
                             const Bucket &bucket,
                             SymbolTableCollection &symbols) {
  Operation *kernels = buildGemm(choice.op->getLoc(), bucket.problem,
                                 bucket.params, choice.target);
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

static std::string describeCoverage(ModuleOp module,
                                    ArrayRef<GemmChoice> choices) {
  Coverage coverage;
  for (linalg::LinalgOp op : findContractions(module)) {
    if (!choices.empty() && choices.front().op == op)
      coverage.take(choices.consume_front().gemm.problem);
    else if (multipliesMatrices(op))
      coverage.leave(op);
  }
  return coverage.describe();
}

namespace {
struct LowerGemmPass : wavetune::impl::LowerGemmBase<LowerGemmPass> {
  using Base::Base;

  void getDependentDialects(DialectRegistry &registry) const override {
    registerKernelDialects(registry);
    registerGpuEffects(registry);
    registry.insert<affine::AffineDialect, bufferization::BufferizationDialect,
                    math::MathDialect, tensor::TensorDialect,
                    memref::MemRefDialect, scf::SCFDialect>();
  }

  void runOnOperation() override {
    FailureOr<PassContext> context = PassContext::create(
        getOperation(), {db, target, numCu, numXcd, strict, overrideOwn, fuse});
    if (failed(context))
      return signalPassFailure();
    auto choices = chooseGemms(
        getOperation(), *context,
        [&](Operation *op, const LinalgGemm &gemm, const Target &target) {
          return checkLowerable(op, gemm, target, copy);
        });
    context->finish();
    if (failed(choices))
      return signalPassFailure();
    if (summary)
      mlir::emitRemark(UnknownLoc::get(&getContext()),
                       "wavetune: " +
                           describeCoverage(getOperation(), *choices));
    SymbolTableCollection symbols;
    std::map<std::tuple<Operation *, std::string, GemmProblem, GemmParams>,
             Operation *>
        built;
    replaceGemms(getOperation(), *choices, {copy, async}, symbols,
                 [&](const GemmChoice &choice, const Bucket &bucket) {
                   auto module = choice.op->getParentOfType<ModuleOp>();
                   Operation *&kernels = built[{module, choice.target.str(),
                                                bucket.problem, bucket.params}];
                   if (!kernels)
                     kernels = addKernels(module, choice, bucket, symbols);
                   return kernels;
                 });
  }
};
} // namespace
