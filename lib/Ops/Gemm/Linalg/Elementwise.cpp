// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "wavetune/Ops/Gemm/Linalg/Elementwise.h"

#include "mlir/Analysis/AliasAnalysis/LocalAliasAnalysis.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace wavetune;

Value wavetune::rootOf(Value buffer) {
  while (auto view = buffer.getDefiningOp<ViewLikeOpInterface>())
    buffer = view.getViewSource();
  return buffer;
}

bool wavetune::isLocal(Value buffer) {
  return isa_and_nonnull<memref::AllocOp, memref::AllocaOp>(
      buffer.getDefiningOp());
}

bool wavetune::areApart(Value a, Value b) {
  // Upstream's analysis does not know that a global is older than an alloc.
  auto isGlobal = [](Value buffer) {
    return isa_and_nonnull<memref::GetGlobalOp>(rootOf(buffer).getDefiningOp());
  };
  if (isGlobal(a) || isGlobal(b))
    return isLocal(rootOf(a)) || isLocal(rootOf(b));
  return LocalAliasAnalysis().alias(a, b).isNo();
}

template <typename... Effects>
static bool may(Operation *op, Value buffer) {
  auto effects = getEffectsRecursively(op);
  return !effects || llvm::any_of(*effects, [&](const auto &effect) {
    return isa<Effects...>(effect.getEffect()) &&
           (!effect.getValue() || !areApart(effect.getValue(), buffer));
  });
}

bool wavetune::mayChange(Operation *op, Value buffer) {
  return may<MemoryEffects::Write, MemoryEffects::Free>(op, buffer);
}

bool wavetune::mayTouch(Operation *op, Value buffer) {
  return mayChange(op, buffer) || may<MemoryEffects::Read>(op, buffer);
}

/// The one op that ever writes a local `buffer`, if it has no view.
static Operation *onlyWriterOf(Value buffer) {
  if (!isLocal(buffer) || buffer.hasNUsesOrMore(maxOpsSearched))
    return nullptr;
  Operation *writer = nullptr;
  for (OpOperand &use : buffer.getUses()) {
    auto user = dyn_cast<linalg::LinalgOp>(use.getOwner());
    if (user ? user.isDpsInput(&use) : isa<memref::DeallocOp>(use.getOwner()))
      continue;
    if (!user || writer)
      return nullptr;
    writer = user;
  }
  return writer;
}

/// Whether `reader` comes soon after `writer`, and finds `vector` as it was.
static bool reaches(Operation *writer, Operation *reader, Value vector) {
  Operation *op = writer->getNextNode();
  for (size_t i = 0; op && op != reader && i < maxOpsSearched; ++i) {
    if (vector && mayChange(op, vector))
      return false;
    op = op->getNextNode();
  }
  return op == reader;
}

/// Whether `map` gives the index of dimension `to` to the operand's `from`.
static bool follows(AffineMap map, size_t from, size_t to, ShapedType output) {
  AffineExpr index = map.getResult(from);
  return index == getAffineDimExpr(to, map.getContext()) ||
         (index == 0 && output.getDimSize(to) == 1);
}

static bool isInPlace(ShapedType type, AffineMap map, ShapedType output) {
  return type.getShape() == output.getShape() &&
         llvm::all_of(llvm::seq(type.getRank()),
                      [&](int64_t i) { return follows(map, i, i, output); });
}

static bool isRow(ShapedType type, AffineMap map, ShapedType output) {
  return type.getRank() > 0 &&
         type.getShape().back() == output.getShape().back() &&
         llvm::count(type.getShape().drop_back(), 1) == type.getRank() - 1 &&
         follows(map, type.getRank() - 1, output.getRank() - 1, output);
}

/// Whether it has one element for each row of `output`.
static bool isColumn(ShapedType type, AffineMap map, ShapedType output) {
  ArrayRef<int64_t> rows = output.getShape().drop_back(),
                    shape = type.getShape();
  return shape.take_front(rows.size()) == rows &&
         allAre(shape.drop_front(rows.size()), 1) &&
         llvm::all_of(llvm::seq(rows.size()),
                      [&](size_t i) { return follows(map, i, i, output); });
}

static Formula ofScalar(Value value) {
  Formula formula = Formula::ofConstant(value);
  if (!formula.constant() && value.getType().isF32())
    formula.vector = {Scale::Tensor, value};
  return formula;
}

namespace {
struct Reader {
  std::optional<Formula> body(Operation *op) const;
  std::optional<Formula> content(OpOperand &operand) const;
  Formula element(OpOperand &operand, AffineMap map, ShapedType output) const;

  const Formulas &known;
  Type type;
  /// How many more producers to look through.
  int depth = 2;
};
} // namespace

std::optional<Formula> Reader::content(OpOperand &operand) const {
  Value value = operand.get();
  if (Formula splat = Formula::ofConstant(value); splat.constant())
    return splat;
  bool isBuffer = isa<MemRefType>(value.getType());
  Operation *writer = isBuffer ? onlyWriterOf(value) : value.getDefiningOp();
  if (!writer || !depth)
    return std::nullopt;
  std::optional<Formula> found =
      Reader{Formulas(), type, depth - 1}.body(writer);
  if (!found ||
      (isBuffer && !reaches(writer, operand.getOwner(), found->vector.value)))
    return std::nullopt;
  // A plain copy is no broadcast, and may be part of another GEMM's epilogue.
  if (found->vector && found->vector.value.getType() == value.getType())
    found->vector = {};
  if (found->factor && isBuffer)
    return std::nullopt;
  return found->vector || found->constant() ? found : std::nullopt;
}

/// `map` leads from an index of the output to one of `operand`.
Formula Reader::element(OpOperand &operand, AffineMap map,
                        ShapedType output) const {
  Value value = operand.get();
  auto shaped = dyn_cast<ShapedType>(value.getType());
  if (!shaped)
    return ofScalar(value);
  bool inPlace = isInPlace(shaped, map, output);
  if (auto found = known.find(value); found != known.end())
    return inPlace ? found->second : Formula();
  Formula formula = content(operand).value_or(Formula());
  bool row = isRow(shaped, map, output);
  if (!inPlace && !(row && formula.columnVector()))
    formula.vector = formula.factor = {};
  Type element = shaped.getElementType();
  if (formula.vector || (element != type && !element.isF32()))
    return formula;
  auto expand = value.getDefiningOp<tensor::ExpandShapeOp>();
  if (expand && expand.getSrcType().getRank() == 1)
    value = expand.getSrc();
  if (row)
    formula.vector = {Scale::Column, value};
  else if (allAre(shaped.getShape(), 1))
    formula.vector = {Scale::Tensor, value};
  else if (isColumn(shaped, map, output))
    formula.vector = {Scale::Row, value};
  return formula;
}

std::optional<Formula> Reader::body(Operation *any) const {
  auto op = dyn_cast<linalg::LinalgOp>(any);
  if (!op || op.getNumDpsInits() != 1 || op.getNumReductionLoops() ||
      !op.getNumLoops() ||
      !(op.hasPureTensorSemantics() || op.hasPureBufferSemantics()))
    return std::nullopt;
  OpOperand *init = op.getDpsInitOperand(0);
  AffineMap order = op.getMatchingIndexingMap(init);
  if (!order.isPermutation())
    return std::nullopt;

  Formulas scalars;
  for (OpOperand *operand : op.getOpOperandsMatchingBBargs())
    if (Value argument = op.getMatchingBlockArgument(operand);
        !argument.use_empty())
      scalars[argument] = element(
          *operand,
          op.getMatchingIndexingMap(operand).compose(inversePermutation(order)),
          cast<ShapedType>(init->get().getType()));
  auto lookUp = [&](Value value) {
    return scalars.contains(value) ? scalars.at(value) : ofScalar(value);
  };
  for (Operation &step : op.getBlock()->without_terminator()) {
    std::optional<Formula> formula = evaluate(
        &step, llvm::map_to_vector<3>(step.getOperands(), lookUp), type);
    if (!formula)
      return std::nullopt;
    scalars[step.getResult(0)] = *formula;
  }
  return lookUp(op.getBlock()->getTerminator()->getOperand(0));
}

std::optional<Formula> wavetune::formulaOf(Operation *op, const Formulas &known,
                                           Type element) {
  return Reader{known, element}.body(op);
}

std::optional<Formula> wavetune::contentOf(OpOperand &operand, Type element) {
  return Reader{Formulas(), element}.content(operand);
}
