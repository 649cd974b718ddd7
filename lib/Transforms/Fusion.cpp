// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Fusion.h"

#include "Elementwise.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace wavetune;

/// Floats of 8 bits saturate, so one rounding is not close to several.
static bool takesEpilogue(Type element) {
  return element.isF32() || element.isF16() || element.isBF16();
}

/// Whether the kernel of `op` can read `bias`, if there is one.
static bool canRead(Operation *op, const LinalgGemm &gemm, Value bias) {
  if (!bias)
    return true;
  if (!takesEpilogue(getElementTypeOrSelf(gemm.c)))
    return false;
  if (auto memref = dyn_cast<MemRefType>(bias.getType()))
    return memref.getLayout().isIdentity() && rootOf(bias) != rootOf(gemm.c) &&
           memref.getMemorySpace() ==
               cast<MemRefType>(gemm.c.getType()).getMemorySpace();
  // Two products of one row would each take the other as their bias.
  auto tensor = cast<RankedTensorType>(bias.getType());
  Operation *source = bias.getDefiningOp();
  return !tensor.getEncoding() &&
         (tensor.getRank() == 1 || !source || !source->getNumOperands() ||
          source->getBlock() != op->getBlock() || source->isBeforeInBlock(op));
}

/// Takes `start`, which is what C holds before `op`, if it is zero or a bias.
static bool takeStart(Operation *op, LinalgGemm &gemm,
                      const std::optional<Formula> &start) {
  if (!start)
    return false;
  if (start->constant() != 0) {
    if (!start->vector || !canRead(op, gemm, start->vector))
      return false;
    gemm.bias = start->vector;
    gemm.problem.bias = true;
  }
  gemm.problem.accumulate = false;
  return true;
}

/// `gemm` with `ops` as its epilogue, if `formula`, which they compute, is one.
static std::optional<LinalgGemm> withEpilogue(Operation *op, LinalgGemm gemm,
                                              ArrayRef<Operation *> ops,
                                              const Formula &formula) {
  std::optional<Activation> activation = formula.activation();
  Value output = cast<linalg::LinalgOp>(ops.back()).getDpsInits()[0];
  if (!activation || !canRead(op, gemm, formula.bias) ||
      getElementTypeOrSelf(output) != getElementTypeOrSelf(gemm.c) ||
      (formula.bias == gemm.bias && *activation == Activation::None))
    return std::nullopt;
  if (auto tensor = dyn_cast<RankedTensorType>(output.getType());
      tensor && tensor.getEncoding())
    return std::nullopt;
  gemm.bias = formula.bias;
  gemm.problem.bias = bool(formula.bias);
  gemm.problem.activation = *activation;
  gemm.epilogue.assign(ops.begin(), ops.end());
  return gemm;
}

/// Whether `op` only regroups the rows of a tensor, as around a layer with a
/// batch.
static bool keepsColumns(Operation *op) {
  if (!isa<tensor::ExpandShapeOp, tensor::CollapseShapeOp>(op))
    return false;
  auto columns = [](Value tensor) {
    return cast<ShapedType>(tensor.getType()).getShape().take_back();
  };
  return columns(op->getOperand(0)) == columns(op->getResult(0));
}

/// Follows the users of the result in their order. The epilogue may end
/// wherever nothing else still needs an earlier value.
static LinalgGemm fuseTensors(Operation *op, LinalgGemm gemm) {
  Type element = getElementTypeOrSelf(gemm.c);
  takeStart(op, gemm, contentOf(op->getOpOperand(2), element));
  LinalgGemm best = gemm;
  Formulas known = {{op->getResult(0), Formula::ofResult(gemm.bias)}};
  llvm::SmallPtrSet<Operation *, 4> waiting;
  SmallVector<Operation *> ops;
  for (Operation *last = op;
       takesEpilogue(element) && ops.size() < maxOpsSearched;) {
    for (Operation *user : last->getUsers()) {
      // Only `--dim` gets here with dynamic sizes, and stands for static ones.
      if (isa<tensor::DimOp>(user) &&
          !cast<ShapedType>(gemm.c.getType()).hasStaticShape())
        continue;
      if (user->getBlock() != op->getBlock())
        return best;
      waiting.insert(user);
    }
    if (waiting.empty() || waiting.size() > maxOpsSearched)
      break;
    last =
        *llvm::min_element(waiting, std::mem_fn(&Operation::isBeforeInBlock));
    waiting.erase(last);
    ops.push_back(last);
    bool reshapes = keepsColumns(last);
    std::optional<Formula> formula = reshapes
                                         ? known.lookup(last->getOperand(0))
                                         : formulaOf(last, known, element);
    // C is copied to the result, which must then have its shape.
    if (!formula || (reshapes && gemm.problem.accumulate))
      break;
    known[last->getResult(0)] = *formula;
    if (waiting.empty() && !reshapes)
      best = withEpilogue(op, gemm, ops, *formula).value_or(best);
  }
  return best;
}

/// Takes the op that last wrote C, if nothing has looked at C since.
static void takeBufferStart(Operation *op, LinalgGemm &gemm) {
  SmallVector<Operation *> between;
  Operation *writer = op->getPrevNode();
  for (; writer && !mayTouch(writer, gemm.c); writer = writer->getPrevNode()) {
    between.push_back(writer);
    if (between.size() > maxOpsSearched)
      return;
  }
  auto structured = dyn_cast_if_present<linalg::LinalgOp>(writer);
  std::optional<Formula> start =
      structured ? formulaOf(writer, Formulas(), getElementTypeOrSelf(gemm.c))
                 : std::nullopt;
  if (!start || structured.getDpsInits()[0] != gemm.c)
    return;
  if (start->vector && (start->vector.getType() == gemm.c.getType() ||
                        llvm::any_of(between, [&](Operation *other) {
                          return mayChange(other, start->vector);
                        })))
    return;
  if (takeStart(op, gemm, start))
    gemm.start = writer;
}

/// Whether the kernel may write to the last op's output alone.
static bool canSkipBuffers(Operation *op, const LinalgGemm &gemm,
                           const Formulas &written, Value output) {
  if (written.size() == 1)
    return true;
  if (gemm.problem.accumulate || output.getType() != gemm.c.getType())
    return false;
  for (Value input : {gemm.a, gemm.b, gemm.bias})
    if (input && !areApart(input, output))
      return false;
  auto isFused = [&](Operation *user) {
    return user == op || user == gemm.start || isa<memref::DeallocOp>(user) ||
           llvm::is_contained(gemm.epilogue, user);
  };
  return llvm::all_of(llvm::make_first_range(written), [&](Value buffer) {
    return buffer == output ||
           (isLocal(buffer) && llvm::all_of(buffer.getUsers(), isFused));
  });
}

/// The kernel runs in place of the last op, so an op in between must leave its
/// inputs alone, and must not see any output.
static LinalgGemm fuseBuffers(Operation *op, LinalgGemm gemm) {
  Type element = getElementTypeOrSelf(gemm.c);
  takeBufferStart(op, gemm);
  LinalgGemm best = gemm;
  Formulas written = {{gemm.c, Formula::ofResult(gemm.bias)}};
  SmallVector<Value> inputs = {gemm.a, gemm.b, gemm.bias};
  SmallVector<Operation *> ops;
  Operation *next = op->getNextNode();
  for (size_t i = 0; takesEpilogue(element) && next && i < maxOpsSearched;
       ++i, next = next->getNextNode()) {
    if (llvm::none_of(llvm::make_first_range(written),
                      [&](Value buffer) { return mayTouch(next, buffer); })) {
      if (llvm::any_of(inputs,
                       [&](Value in) { return in && mayChange(next, in); }))
        break;
      continue;
    }
    std::optional<Formula> formula = formulaOf(next, written, element);
    if (!formula || formula->constant() || formula->vector)
      break;
    Value output = cast<linalg::LinalgOp>(next).getDpsInits()[0];
    written[output] = *formula;
    inputs.push_back(formula->bias);
    ops.push_back(next);
    std::optional<LinalgGemm> fused = withEpilogue(op, gemm, ops, *formula);
    if (fused && canSkipBuffers(op, *fused, written, output)) {
      best = *fused;
      best.c = output;
    }
  }
  return best;
}

LinalgGemm wavetune::fuseNeighbours(linalg::LinalgOp op, LinalgGemm gemm) {
  return op.hasPureTensorSemantics() ? fuseTensors(op, std::move(gemm))
                                     : fuseBuffers(op, std::move(gemm));
}
