// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Replacement.h"

#include "DeviceOps.h"
#include "OverlapCheck.h"
#include "TensorBuffers.h"
#include "TensorSizes.h"
#include "wavetune/Ops/Gemm/Linalg/Constants.h"
#include "wavetune/Ops/Gemm/Linalg/Elementwise.h"
#include "wavetune/Ops/Gemm/Space.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/Iterators.h"
#include "mlir/Interfaces/LoopLikeInterface.h"

using namespace mlir;
using namespace wavetune;

bool wavetune::isOnDevice(Value operand) {
  auto type = dyn_cast<MemRefType>(operand.getType());
  return type && (type.getMemorySpace() ||
                  rootOf(operand).getDefiningOp<gpu::AllocOp>());
}

namespace {

/// What all the replacements in a module know of its tensors.
struct Tensors {
  Tensors(ArrayRef<GemmChoice> choices, SymbolTableCollection &symbols)
      : sizes(choices), symbols(symbols) {}

  TensorSizes sizes;
  /// The buffer that holds each that a kernel has computed.
  DenseMap<Value, Value> results;
  DenseSet<Value> overwritable;
  /// By the module, the elements, and whether they are transposed and gated.
  DenseMap<std::tuple<Operation *, Attribute, int, int>, memref::GlobalOp>
      packed;
  SymbolTableCollection &symbols;
};
/// Emits what stands in for one GEMM, before the last op that it replaces.
class Replacement {
public:
  Replacement(const GemmChoice &choice, GpuConventions gpu, Tensors &tensors)
      : choice(choice), gemm(choice.gemm), tensors(tensors),
        last(gemm.epilogue.empty() ? choice.op : gemm.epilogue.back()),
        ops(choice.op->getLoc(), last, choice.target.isHost(), gpu.async),
        copies(gpu.copy && !ops.onHost) {}

  void start(KernelsOf kernelsOf);
  /// Gives the result to the users that are left once all GEMMs have started.
  void deliver();
  /// Frees the result where it can, once all results have their users.
  void releaseResult();

private:
  Value bufferOf(Value operand);
  Value packedB();
  Value reachable(Value buffer, bool isRead);
  Value temporary(ShapedType like, ValueRange sizes = {});
  Value scaleBuffer(const Multiplier &scale);
  void multiply(KernelsOf kernelsOf);
  void keepDestination();
  bool canLoop() const;

  const GemmChoice &choice;
  const LinalgGemm &gemm;
  Tensors &tensors;
  Operation *last;
  DeviceOps ops;
  bool copies;
  /// The buffer that stands for C.
  Value sums;
  /// The tensor that users get, if there are any.
  Value delivered;
  /// The device's, and the host's.
  SmallVector<Value> temporaries, scalars;
};
} // namespace

Value Replacement::bufferOf(Value operand) {
  auto tensor = dyn_cast<RankedTensorType>(operand.getType());
  if (!tensor)
    return operand;
  // What one layer computes stays on the device for the next.
  if (Value earlier = tensors.results.lookup(operand);
      earlier && copies && earlier.getParentBlock() == last->getBlock())
    return earlier;
  if (tensors.overwritable.contains(operand) &&
      !tensors.results.contains(operand))
    operand = bufferization::AllocTensorOp::create(ops, tensor, ValueRange(),
                                                   /*copy=*/operand);
  return bufferization::ToBufferOp::create(
      ops, MemRefType::get(tensor.getShape(), tensor.getElementType()), operand,
      /*read_only=*/true);
}

Value Replacement::packedB() {
  auto module = last->getParentOfType<ModuleOp>();
  ElementsAttr elements = constantElements(gemm.b);
  memref::GlobalOp &global = tensors.packed[{
      module, elements, gemm.problem.transB, gemm.problem.isGated()}];
  if (!global) {
    OpBuilder builder(module.getContext());
    auto type =
        RankedTensorType::get(gemm.problem.operands()[GemmProblem::B].sizes,
                              elements.getElementType());
    global = memref::GlobalOp::create(
        builder, ops.getLoc(), "wavetune_packed",
        builder.getStringAttr("private"),
        MemRefType::get(type.getShape(), type.getElementType()),
        DenseElementsAttr::getFromRawBuffer(
            type, packConstant(elements, gemm.problem)),
        /*constant=*/true, builder.getI64IntegerAttr(hostLineBytes));
    tensors.symbols.getSymbolTable(module).insert(global);
  }
  return memref::GetGlobalOp::create(ops, global.getType(),
                                     global.getSymName());
}

Value Replacement::temporary(ShapedType like, ValueRange sizes) {
  return temporaries.emplace_back(ops.allocate(like, sizes));
}

/// For a scale that is no tensor.
Value Replacement::scaleBuffer(const Multiplier &scale) {
  Value number = scale.value;
  if (!number)
    number = arith::ConstantOp::create(
        ops, ops.getF32FloatAttr(float(scale.constant)));
  Value buffer = scalars.emplace_back(
      ops.allocateOnHost(MemRefType::get({}, number.getType()), {}));
  memref::StoreOp::create(ops, number, buffer, ValueRange());
  if (ops.onHost)
    return buffer;
  Value copy = temporary(cast<ShapedType>(buffer.getType()));
  ops.copy(buffer, copy);
  return copy;
}

Value Replacement::reachable(Value buffer, bool isRead) {
  if (!copies || isOnDevice(buffer))
    return buffer;
  Value copy =
      temporary(cast<ShapedType>(buffer.getType()), ops.sizesOf(buffer));
  if (isRead)
    ops.copy(buffer, copy);
  return copy;
}

void Replacement::multiply(KernelsOf kernelsOf) {
  const GemmProblem &problem = gemm.problem;
  // A tensor cannot change, so the sums go to a copy.
  Value c = sums != gemm.c && problem.accumulate ? bufferOf(gemm.c) : nullptr;
  Operands operands = problem.operands();
  SmallVector<Value> values = gemm.values();
  if (problem.packedB)
    values[GemmProblem::B] = packedB();
  for (auto [which, scale] : {std::pair(GemmProblem::ScaleA, gemm.scaleA),
                              std::pair(GemmProblem::ScaleB, gemm.scaleB)})
    if (scale && !(scale.value && isa<ShapedType>(scale.value.getType())))
      values[problem.positionOf(which)] = scaleBuffer(scale);
  SmallVector<Value> buffers = values;
  for (auto [operand, buffer] : llvm::zip_equal(operands, buffers))
    if (buffer)
      buffer = operand.isWritten() ? sums : bufferOf(buffer);
  if (c)
    ops.copy(c, sums);

  for (auto [operand, value, buffer] :
       llvm::zip_equal(operands, values, buffers)) {
    if (!buffer)
      continue;
    ElementsAttr constant;
    if (copies && !operand.isWritten() && !isOnDevice(buffer))
      constant = constantElements(value);
    buffer = constant ? ops.upload(buffer, bytesOf(constant),
                                   tensors.symbols.getSymbolTable(
                                       last->getParentOfType<ModuleOp>()))
                      : reachable(buffer, operand.isRead());
  }
  if (int64_t bytes = workspaceBytesOf(choice))
    buffers[GemmProblem::Workspace] =
        temporary(MemRefType::get(bytes, ops.getI8Type()));
  auto launchAll = [&] { emitLaunches(ops, choice, buffers, kernelsOf); };
  // Tokens, or else a region, keep the temporaries until the kernels end.
  if (ops.async)
    launchAll();
  else
    ops.inRegion(launchAll);

  if (buffers[GemmProblem::C] != sums)
    ops.copy(buffers[GemmProblem::C], sums);
  for (Value buffer : temporaries)
    ops.release(buffer);
  if (!scalars.empty())
    ops.wait();
  for (Value buffer : scalars)
    ops.releaseOnHost(buffer);
}

/// Whether `tensor` may be a loop's argument, updated in place.
static bool isCarriedByLoop(Value tensor) {
  while (auto op = tensor.getDefiningOp<DestinationStyleOpInterface>())
    tensor = op.getTiedOpOperand(cast<OpResult>(tensor))->get();
  Operation *source = tensor.getDefiningOp();
  if (source && !source->getNumRegions())
    return false;
  Operation *owner = tensor.getParentBlock()->getParentOp();
  return isa<LoopLikeOpInterface>(owner) ||
         owner->getParentOfType<LoopLikeOpInterface>();
}

/// Bufferization refuses a loop that yields another buffer than it was given,
/// so there the result is copied to the tensor that the ops wrote to.
void Replacement::keepDestination() {
  Value result = last->getResult(0), destination = result;
  for (Operation *op = last;
       op == choice.op || llvm::is_contained(gemm.epilogue, op);
       op = destination.getDefiningOp()) {
    auto structured = dyn_cast<linalg::LinalgOp>(op);
    if (!structured)
      return;
    destination = structured.getDpsInits()[0];
  }
  if (!isCarriedByLoop(destination))
    return;
  OpBuilder builder(last->getContext());
  builder.setInsertionPointAfter(last);
  auto copy =
      linalg::CopyOp::create(builder, last->getLoc(), result, destination);
  result.replaceAllUsesExcept(copy->getResult(0), copy);
}

/// Whether the CPU can do the ops itself: it must reach the memory, and have
/// arithmetic on the types with no library.
bool Replacement::canLoop() const {
  return llvm::all_of(std::array{gemm.a, gemm.b, gemm.c}, [&](Value operand) {
    Type type = getElementTypeOrSelf(operand);
    return (ops.onHost || (copies && !isOnDevice(operand))) &&
           (type.isF32() || type.isF16() || type.isInteger());
  });
}

void Replacement::start(KernelsOf kernelsOf) {
  sums = gemm.c;
  if (last->getNumResults()) {
    Value result = last->getResult(0);
    tensors.results[result] = sums = ops.allocate(
        cast<ShapedType>(result.getType()), tensors.sizes.of(ops, result));
    keepDestination();
  }
  unlessOverlapping(ops, choice.op, gemm, canLoop(),
                    [&] { ops.inRegion([&] { multiply(kernelsOf); }); });
}

void Replacement::deliver() {
  if (!last->getNumResults())
    return;
  Value result = last->getResult(0), buffer = sums;
  auto tensor = cast<RankedTensorType>(result.getType());
  if (copies && !result.use_empty()) {
    buffer = ops.allocateOnHost(tensor, ops.sizesOf(sums));
    ops.copy(sums, buffer);
  }
  // The result is not writable: a later kernel's read of it folds to a read of
  // the buffer, which bufferization does not see.
  ops.wait();
  bool isUsed = !result.use_empty();
  if (isUsed) {
    delivered = bufferization::ToTensorOp::create(
        ops, tensor, buffer, /*restrict=*/true, /*writable=*/false);
    result.replaceAllUsesWith(delivered);
  }
  if (ops.onHost || (isUsed && !copies))
    return;

  Operation *lastUser = last;
  for (Operation *user : sums.getUsers())
    if (Operation *at = last->getBlock()->findAncestorOpInBlock(*user);
        lastUser->isBeforeInBlock(at))
      lastUser = at;
  ops.setInsertionPointAfter(lastUser);
  ops.release(sums);
  ops.wait();
}

/// On a host, MLIR's deallocation frees the result as it does any buffer. Few
/// pipelines for a GPU run that.
void Replacement::releaseResult() {
  if (ops.onHost || !delivered)
    return;
  Value buffer = delivered.getDefiningOp()->getOperand(0);
  freeAfterBlock(ops, delivered, buffer, [&] {
    copies ? ops.releaseOnHost(buffer) : ops.release(buffer);
    ops.wait();
  });
}

/// Whether `op` makes a buffer that is at most filled and freed.
static bool isUnreadBuffer(Operation *op) {
  if (op->getNumResults() != 1 || !isLocal(op->getResult(0)))
    return false;
  return llvm::all_of(op->getUses(), [](OpOperand &use) {
    auto user = dyn_cast<linalg::LinalgOp>(use.getOwner());
    return user ? user.isDpsInit(&use) && user.getNumDpsInits() == 1 &&
                      user.getBlock()->without_terminator().empty()
                : isa<memref::DeallocOp>(use.getOwner());
  });
}

static void addProducers(Operation *op, DenseSet<Operation *> &producers) {
  for (Value operand : op->getOperands())
    producers.insert(operand.getDefiningOp());
}

/// Erases those of `producers` that nothing needs, and then theirs.
static void eraseUnused(ModuleOp module, DenseSet<Operation *> &producers) {
  module->walk<WalkOrder::PostOrder, ReverseIterator>([&](Operation *op) {
    if (!producers.contains(op) ||
        !(isOpTriviallyDead(op) || isUnreadBuffer(op)))
      return;
    while (!op->use_empty())
      op->user_begin()->erase();
    addProducers(op, producers);
    op->erase();
  });
}

void wavetune::replaceGemms(ModuleOp module, ArrayRef<GemmChoice> choices,
                            GpuConventions gpu, SymbolTableCollection &symbols,
                            KernelsOf kernelsOf) {
  // Choices hold each other's results, so no op goes until all have started.
  Tensors tensors(choices, symbols);
  tensors.overwritable = findOverwritable(module);
  std::vector<Replacement> replacements;
  SmallVector<Operation *> replaced;
  for (const GemmChoice &choice : choices) {
    replacements.emplace_back(choice, gpu, tensors).start(kernelsOf);
    replaced.push_back(choice.op);
    llvm::append_range(replaced, choice.gemm.epilogue);
    if (choice.gemm.start)
      replaced.push_back(choice.gemm.start);
  }
  DenseSet<Operation *> producers;
  for (Operation *op : replaced) {
    addProducers(op, producers);
    op->dropAllReferences();
  }
  for (Replacement &replacement : replacements)
    replacement.deliver();
  for (Operation *op : replaced) {
    producers.erase(op);
    op->erase();
  }
  for (Replacement &replacement : replacements)
    replacement.releaseResult();
  eraseUnused(module, producers);
}
