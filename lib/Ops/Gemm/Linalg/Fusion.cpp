// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "wavetune/Ops/Gemm/Linalg/Fusion.h"

#include "wavetune/Ops/Gemm/Linalg/Elementwise.h"
#include "wavetune/Ops/Gemm/Linalg/Views.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace wavetune;

/// The results of `op` and of its epilogue, all but the last.
static SmallVector<Value> skippedBy(Operation *op, const LinalgGemm &gemm) {
  SmallVector<Value> values;
  for (Operation *next : gemm.epilogue)
    llvm::append_range(values, std::exchange(op, next)->getResults());
  return values;
}

bool FusionClaims::allow(Operation *op, const LinalgGemm &gemm) const {
  SmallVector<Value> own = skippedBy(op, gemm);
  return !fused.contains(gemm.start) &&
         llvm::none_of(gemm.vectors(),
                       [&](Value each) {
                         return skipped.contains(each) ||
                                llvm::is_contained(own, each);
                       }) &&
         llvm::none_of(gemm.epilogue,
                       [&](Operation *each) { return fused.contains(each); }) &&
         llvm::none_of(own, [&](Value each) { return vectors.contains(each); });
}

void FusionClaims::add(Operation *op, const LinalgGemm &gemm) {
  fused.insert_range(gemm.epilogue);
  if (gemm.start)
    fused.insert(gemm.start);
  vectors.insert_range(gemm.vectors());
  skipped.insert_range(skippedBy(op, gemm));
}

/// Floats of 8 bits saturate, so one rounding is not close to several.
static bool takesEpilogue(Type element) {
  return element.isF32() || element.isF16() || element.isBF16();
}

/// Whether the kernel can read `bias`, if there is one.
static bool canRead(const LinalgGemm &gemm, Value bias, Type element) {
  if (!bias)
    return true;
  if (!takesEpilogue(element) || getElementTypeOrSelf(bias) != element)
    return false;
  if (auto memref = dyn_cast<MemRefType>(bias.getType()))
    return isa<MemRefType>(gemm.c.getType()) &&
           memref.getLayout().isIdentity() && rootOf(bias) != rootOf(gemm.c) &&
           memref.getMemorySpace() ==
               cast<MemRefType>(gemm.c.getType()).getMemorySpace();
  return !cast<RankedTensorType>(bias.getType()).getEncoding();
}

/// Takes `start`, which is what C holds before the product, if it is zero or a
/// bias.
static bool takeStart(LinalgGemm &gemm, const std::optional<Formula> &start) {
  if (!start)
    return false;
  if (start->constant() != 0) {
    Value bias = start->columnVector();
    if (!bias || !canRead(gemm, bias, getElementTypeOrSelf(gemm.c)))
      return false;
    gemm.bias = bias;
    gemm.problem.bias = true;
  }
  gemm.problem.accumulate = false;
  return true;
}

static bool canScale(const LinalgGemm &gemm, const Scaled &x) {
  if (!x.scaleA && !x.scaleB)
    return !x.isInteger;
  auto isReadable = [](Value scale) {
    auto tensor = dyn_cast<RankedTensorType>(scale.getType());
    return scale.getType().isF32() ||
           (tensor && !tensor.getEncoding() && tensor.getElementType().isF32());
  };
  // C's old values would not be scaled, and a batch has scales for each matrix.
  return byteSize(gemm.problem.aType) == 1 &&
         isa<TensorType>(gemm.c.getType()) && !gemm.problem.accumulate &&
         gemm.problem.batch == 1 &&
         llvm::all_of(std::array{x.scaleA.value, x.scaleB.value},
                      [&](Value scale) { return !scale || isReadable(scale); });
}

/// `gemm` with `ops` as its epilogue, if `formula`, which they compute, is one.
static std::optional<LinalgGemm> withEpilogue(LinalgGemm gemm,
                                              ArrayRef<Operation *> ops,
                                              const Formula &formula,
                                              Type element) {
  std::optional<Activation> activation = formula.activation();
  Value output = cast<linalg::LinalgOp>(ops.back()).getDpsInits()[0];
  const Scaled &x = formula.x;
  GemmProblem before = gemm.problem;
  if (!activation || !canRead(gemm, x.bias, element) || !canScale(gemm, x) ||
      getElementTypeOrSelf(output) != element)
    return std::nullopt;
  if (auto tensor = dyn_cast<RankedTensorType>(output.getType());
      tensor && tensor.getEncoding())
    return std::nullopt;
  gemm.bias = x.bias;
  gemm.scaleA = x.scaleA;
  gemm.scaleB = x.scaleB;
  gemm.problem.bias = bool(x.bias);
  gemm.problem.scaleA = x.scaleA.kind;
  gemm.problem.scaleB = x.scaleB.kind;
  gemm.problem.cType = element.isF32()   ? ElementType::F32
                       : element.isF16() ? ElementType::F16
                                         : ElementType::BF16;
  gemm.problem.activation = *activation;
  gemm.epilogue.assign(ops.begin(), ops.end());
  if (gemm.problem == before || llvm::errorToBool(gemm.problem.verifyOptions()))
    return std::nullopt;
  return gemm;
}

/// Whether `op` only regroups the rows of a tensor, as around a layer with a
/// batch.
static bool keepsColumns(Operation *op) {
  if (!isa<tensor::ExpandShapeOp, tensor::CollapseShapeOp, tensor::CastOp>(
          op) ||
      !isa<RankedTensorType>(op->getResult(0).getType()))
    return false;
  auto columns = [](Value tensor) {
    return cast<ShapedType>(tensor.getType()).getShape().take_back();
  };
  ArrayRef<int64_t> before = columns(op->getOperand(0));
  return before == columns(op->getResult(0)) &&
         ShapedType::isStaticShape(before);
}

/// What `slice` holds, if it is one half of the columns of a known value.
static std::optional<Formula> halfOf(tensor::ExtractSliceOp slice,
                                     const Formulas &known) {
  RankedTensorType whole = slice.getSourceType(), part = slice.getType();
  ArrayRef<int64_t> offsets = slice.getStaticOffsets();
  if (whole.getRank() != part.getRank() || !slice.hasUnitStride() ||
      part.isDynamicDim(part.getRank() - 1) ||
      whole.getShape().back() != 2 * part.getShape().back() ||
      !allAre(offsets.drop_back(), 0) ||
      (offsets.back() != 0 && offsets.back() != part.getShape().back()))
    return std::nullopt;
  for (int64_t i = 0; i + 1 < whole.getRank(); ++i) {
    if (whole.getDimSize(i) != part.getDimSize(i))
      return std::nullopt;
    // The kernel computes as many rows as the result has, from the first on.
    if (i == 0 && whole.getRank() == 2)
      continue;
    auto size = whole.isDynamicDim(i)
                    ? slice.getDynamicSize(i).getDefiningOp<tensor::DimOp>()
                    : nullptr;
    if (whole.isDynamicDim(i) &&
        (!size || size.getSource() != slice.getSource() ||
         size.getConstantIndex() != i))
      return std::nullopt;
  }
  return known.lookup(slice.getSource()).half(offsets.back() != 0);
}

/// The kernel runs in place of the last op, and so reads its inputs late.
static bool canRunAt(Operation *last, const LinalgGemm &gemm) {
  Value c = gemm.problem.accumulate ? gemm.c : Value();
  auto lasts = [&](Value input) { return lastsUntil(input, last); };
  return llvm::all_of(std::array{gemm.a, gemm.b, c}, lasts) &&
         llvm::all_of(gemm.vectors(), lasts);
}

/// Follows the users of the result in their order. The epilogue may end
/// wherever nothing else still needs an earlier value.
static LinalgGemm followUsers(Operation *op, const LinalgGemm &gemm,
                              const FusionClaims &claims, Type element) {
  LinalgGemm best = gemm;
  Formulas known = {
      {op->getResult(0),
       Formula::ofResult(
           {.bias = gemm.bias, .isInteger = isInteger(gemm.problem.cType)})}};
  llvm::SmallPtrSet<Operation *, 4> waiting;
  SmallVector<Operation *> ops;
  for (Operation *last = op;
       takesEpilogue(element) && ops.size() < maxOpsSearched;) {
    for (Operation *user : last->getUsers()) {
      // Lowering gets sizes from elsewhere.
      if (auto size = dyn_cast<tensor::DimOp>(user);
          size && size.getConstantIndex())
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
    auto slice = dyn_cast<tensor::ExtractSliceOp>(last);
    std::optional<Formula> formula = reshapes
                                         ? known.lookup(last->getOperand(0))
                                     : slice ? halfOf(slice, known)
                                             : formulaOf(last, known, element);
    // C is copied to the result, which must then have its shape.
    if (!formula || (reshapes && gemm.problem.accumulate))
      break;
    known[last->getResult(0)] = *formula;
    if (!waiting.empty() || reshapes || slice)
      continue;
    std::optional<LinalgGemm> fused =
        withEpilogue(gemm, ops, *formula, element);
    if (fused && claims.allow(op, *fused) && canRunAt(last, *fused))
      best = *fused;
  }
  return best;
}

/// Takes the type of result with which the most ops are fused.
static LinalgGemm fuseTensors(Operation *op, LinalgGemm gemm,
                              const FusionClaims &claims) {
  Type sums = getElementTypeOrSelf(gemm.c),
       input = getElementTypeOrSelf(gemm.a);
  if (LinalgGemm started = gemm;
      takeStart(started, contentOf(op->getOpOperand(2), sums)) &&
      claims.allow(op, started) && lastsUntil(started.bias, op))
    gemm = started;
  LinalgGemm best = followUsers(op, gemm, claims, sums);
  if (gemm.problem.accumulate || sums.getIntOrFloatBitWidth() != 32)
    return best;
  Builder types(op);
  for (Type element :
       {types.getF32Type(), types.getF16Type(), types.getBF16Type()}) {
    if (element == sums ||
        (element != input && byteSize(gemm.problem.aType) > 1))
      continue;
    if (LinalgGemm other = followUsers(op, gemm, claims, element);
        other.epilogue.size() > best.epilogue.size())
      best = other;
  }
  return best;
}

static bool mayChangeAny(Operation *op, ArrayRef<Value> buffers) {
  return llvm::any_of(buffers, [&](Value buffer) {
    return buffer && isa<MemRefType>(buffer.getType()) && mayChange(op, buffer);
  });
}

/// What `op` reads, as it is written and as `formula` sees through it.
static SmallVector<Value> inputsOf(Operation *op, const Formula &formula) {
  SmallVector<Value> inputs = cast<linalg::LinalgOp>(op).getDpsInputs();
  llvm::append_values(inputs, formula.vector.value, formula.x.bias);
  return inputs;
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
  if (start->vector && start->vector.value.getType() == gemm.c.getType())
    return;
  SmallVector<Value> inputs = inputsOf(writer, *start);
  if (llvm::any_of(between, [&](Operation *other) {
        return mayChangeAny(other, inputs);
      }))
    return;
  if (takeStart(gemm, start))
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
    for (Value buffer : llvm::make_first_range(written))
      if (input && !areApart(input, buffer))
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
static LinalgGemm fuseBuffers(Operation *op, LinalgGemm gemm,
                              const FusionClaims &claims) {
  Type element = getElementTypeOrSelf(gemm.c);
  LinalgGemm started = gemm;
  takeBufferStart(op, started);
  if (claims.allow(op, started))
    gemm = started;
  LinalgGemm best = gemm;
  Formulas written = {{gemm.c, Formula::ofResult({.bias = gemm.bias})}};
  SmallVector<Value> inputs = {gemm.a, gemm.b, gemm.bias};
  if (gemm.start)
    llvm::append_range(inputs, inputsOf(gemm.start, Formula()));
  SmallVector<Operation *> ops;
  Operation *next = op->getNextNode();
  for (size_t i = 0; takesEpilogue(element) && next && i < maxOpsSearched;
       ++i, next = next->getNextNode()) {
    if (llvm::none_of(llvm::make_first_range(written),
                      [&](Value buffer) { return mayTouch(next, buffer); })) {
      if (mayChangeAny(next, inputs))
        break;
      continue;
    }
    std::optional<Formula> formula = formulaOf(next, written, element);
    if (!formula || formula->constant() || formula->vector)
      break;
    Value output = cast<linalg::LinalgOp>(next).getDpsInits()[0];
    written[output] = *formula;
    llvm::append_range(inputs, inputsOf(next, *formula));
    ops.push_back(next);
    std::optional<LinalgGemm> fused =
        withEpilogue(gemm, ops, *formula, element);
    if (fused && claims.allow(op, *fused) &&
        canSkipBuffers(op, *fused, written, output)) {
      best = *fused;
      best.c = output;
    }
  }
  return best;
}

LinalgGemm wavetune::fuseNeighbours(linalg::LinalgOp op, LinalgGemm gemm,
                                    FusionClaims &claims) {
  gemm = op.hasPureTensorSemantics() ? fuseTensors(op, gemm, claims)
                                     : fuseBuffers(op, gemm, claims);
  claims.add(op, gemm);
  return gemm;
}
