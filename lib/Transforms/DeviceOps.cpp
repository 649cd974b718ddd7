// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "DeviceOps.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/xxhash.h"

using namespace mlir;
using namespace wavetune;

namespace {

template <typename Op>
struct ReadsAndWrites
    : MemoryEffectOpInterface::ExternalModel<ReadsAndWrites<Op>, Op> {
  void
  getEffects(Operation *,
             SmallVectorImpl<MemoryEffects::EffectInstance> &effects) const {
    effects.emplace_back(MemoryEffects::Read::get());
    effects.emplace_back(MemoryEffects::Write::get());
  }
};

} // namespace

void wavetune::registerGpuEffects(DialectRegistry &registry) {
  registry.addExtension(+[](MLIRContext *context, gpu::GPUDialect *) {
    gpu::LaunchFuncOp::attachInterface<ReadsAndWrites<gpu::LaunchFuncOp>>(
        *context);
    gpu::WaitOp::attachInterface<ReadsAndWrites<gpu::WaitOp>>(*context);
  });
}

Type DeviceOps::tokenType() {
  return async ? getType<gpu::AsyncTokenType>() : Type();
}

ValueRange DeviceOps::dependencies() {
  if (!async)
    return {};
  if (!token)
    token =
        gpu::WaitOp::create(*this, tokenType(), ValueRange()).getAsyncToken();
  return ArrayRef(token);
}

template <typename Op, typename... Arguments>
Op DeviceOps::chain(Arguments... rest) {
  Op op = Op::create(*this, tokenType(), dependencies(), rest...);
  token = op.getAsyncToken();
  return op;
}

void DeviceOps::wait() {
  if (token)
    gpu::WaitOp::create(*this, Type(), token);
  token = {};
}

/// Keeps the buffer deallocation pipeline away from what `op` makes or frees.
static void markManual(Operation *op) {
  op->setAttr(bufferization::BufferizationDialect::kManualDeallocation,
              UnitAttr::get(op->getContext()));
}

static MemRefType denseType(ShapedType like) {
  return MemRefType::get(like.getShape(), like.getElementType());
}

Value DeviceOps::index(int64_t number) {
  return arith::ConstantIndexOp::create(*this, number);
}

SmallVector<Value> DeviceOps::sizesOf(Value buffer) {
  SmallVector<Value> sizes;
  for (auto [i, size] :
       llvm::enumerate(cast<ShapedType>(buffer.getType()).getShape()))
    if (ShapedType::isDynamic(size))
      sizes.push_back(memref::DimOp::create(*this, buffer, int64_t(i)));
  return sizes;
}

Value DeviceOps::productOfSizes(Value buffer, int64_t dimensions) {
  Value product = index(1);
  for (int64_t i = 0; i < dimensions; ++i)
    product = createOrFold<arith::MulIOp>(
        product, createOrFold<memref::DimOp>(buffer, i));
  return product;
}

Value DeviceOps::upload(Value buffer, ArrayRef<char> content,
                        SymbolTable &symbols) {
  constexpr StringRef name = "wavetuneRocmConstant";
  Type word = getI64Type();
  auto function = symbols.lookup<LLVM::LLVMFuncOp>(name);
  if (!function) {
    OpBuilder builder(getContext());
    function = LLVM::LLVMFuncOp::create(
        builder, getLoc(), name,
        LLVM::LLVMFunctionType::get(word, {word, word, word, word}));
    symbols.insert(function);
  }
  auto type = cast<MemRefType>(buffer.getType());
  llvm::XXH128_hash_t digest = llvm::xxh3_128bits(
      llvm::arrayRefFromStringRef(StringRef(content.begin(), content.size())));
  SmallVector<Value> arguments = {toSizeArgument(addressOf(buffer))};
  for (uint64_t number :
       {uint64_t(type.getNumElements() * type.getElementTypeBitWidth() / 8),
        digest.low64, digest.high64})
    arguments.push_back(
        arith::ConstantIntOp::create(*this, word, int64_t(number)));
  return arith::IndexCastOp::create(
      *this, getIndexType(),
      LLVM::CallOp::create(*this, function, arguments).getResult());
}

Value DeviceOps::allocateOnHost(ShapedType like, ValueRange sizes) {
  return memref::AllocOp::create(*this, denseType(like), sizes,
                                 getI64IntegerAttr(64));
}

Value DeviceOps::allocate(ShapedType like, ValueRange sizes) {
  if (onHost)
    return allocateOnHost(like, sizes);
  auto op = gpu::AllocOp::create(*this, denseType(like), tokenType(),
                                 dependencies(), sizes, ValueRange());
  token = op.getAsyncToken();
  markManual(op);
  return op.getMemref();
}

void DeviceOps::releaseOnHost(Value buffer) {
  markManual(buffer.getDefiningOp());
  markManual(memref::DeallocOp::create(*this, buffer));
}

void DeviceOps::release(Value buffer) {
  if (onHost)
    releaseOnHost(buffer);
  else
    markManual(chain<gpu::DeallocOp>(buffer));
}

void DeviceOps::copy(Value from, Value to) {
  if (onHost)
    memref::CopyOp::create(*this, from, to);
  else
    chain<gpu::MemcpyOp>(to, from);
}

Value DeviceOps::addressOf(Value buffer) {
  auto type = cast<MemRefType>(buffer.getType());
  Value address = memref::ExtractAlignedPointerAsIndexOp::create(*this, buffer);
  if (type.getStridesAndOffset().second != 0) {
    Value offset =
        memref::ExtractStridedMetadataOp::create(*this, buffer).getOffset();
    Value bytes = arith::ConstantIndexOp::create(
        *this, type.getElementTypeBitWidth() / 8);
    address = arith::AddIOp::create(
        *this, address, arith::MulIOp::create(*this, offset, bytes));
  }
  return address;
}

Value DeviceOps::toSizeArgument(Value size) {
  return onHost ? toPointer(size)
                : arith::IndexCastOp::create(*this, getI64Type(), size);
}

Value DeviceOps::toPointer(Value address) {
  return LLVM::IntToPtrOp::create(
      *this, LLVM::LLVMPointerType::get(getContext(), onHost ? 0 : 1),
      arith::IndexCastOp::create(*this, getI64Type(), address).getResult());
}

void DeviceOps::launch(Operation *kernels, const Launch &launch,
                       ValueRange arguments, Value size) {
  if (onHost) {
    LLVM::CallOp::create(*this, cast<LLVM::LLVMFuncOp>(kernels), arguments);
    return;
  }
  auto dimensions = [&](const std::array<uint32_t, 3> &sizes) {
    return gpu::KernelDim3{index(sizes[0]), index(sizes[1]), index(sizes[2])};
  };
  gpu::KernelDim3 grid = dimensions(launch.grid),
                  block = dimensions(launch.block);
  if (auto [blocks, unit, fixed] = launch.growth; blocks) {
    Value units = arith::DivUIOp::create(
        *this, arith::AddIOp::create(*this, size, index(unit - 1)),
        index(unit));
    grid.x = arith::AddIOp::create(
        *this, arith::MulIOp::create(*this, units, index(blocks)),
        index(fixed));
  }
  auto kernel = cast<gpu::GPUModuleOp>(kernels).lookupSymbol<gpu::GPUFuncOp>(
      launch.symbol);
  token = gpu::LaunchFuncOp::create(*this, kernel, grid, block, Value(),
                                    arguments, tokenType(), dependencies())
              .getAsyncToken();
}

void DeviceOps::inRegion(llvm::function_ref<void()> emitBody) {
  wait();
  auto region = scf::ExecuteRegionOp::create(*this, TypeRange());
  region.setNoInline(true);
  InsertionGuard guard(*this);
  createBlock(&region.getRegion());
  emitBody();
  wait();
  scf::YieldOp::create(*this);
}
