// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "GemmChoice.h"

#include "Fusion.h"
#include "wavetune/Gemm/Space.h"

#include "mlir/IR/Builders.h"

using namespace mlir;
using namespace wavetune;

DictionaryAttr wavetune::toAttribute(const GemmParams &params,
                                     MLIRContext *context) {
  Builder builder(context);
  NamedAttrList entries;
  for (const ParamField &field : fieldsOf(params))
    entries.append(field.name,
                   field.label.empty()
                       ? Attribute(builder.getI64IntegerAttr(field.value))
                       : builder.getStringAttr(field.label));
  return entries.getDictionary(context);
}

/// Reads an op's own parameters. One that is left out takes its default.
static Expected<GemmParams> fromAttribute(Attribute attribute,
                                          const GemmProblem &problem,
                                          const Target &target) {
  auto entries = dyn_cast<DictionaryAttr>(attribute);
  if (!entries)
    return makeError("expected a dictionary");
  GemmParams params = defaultParams(target);
  for (NamedAttribute entry : entries) {
    std::string value;
    if (auto number = dyn_cast<IntegerAttr>(entry.getValue()))
      value = llvm::toString(number.getValue(), 10,
                             /*Signed=*/!isa<BoolAttr>(number));
    else if (auto word = dyn_cast<StringAttr>(entry.getValue()))
      value = word.str();
    WT_CHECK(setField(params, entry.getName(), value));
  }
  WT_CHECK(checkValid(problem, params, target));
  return params;
}

LogicalResult wavetune::checkEarlierMatch(Operation *op, PassContext &context) {
  // An earlier pass has said this miss aloud, but perhaps was not strict.
  auto earlier = op->getAttrOfType<StringAttr>(matchAttrName);
  if (context.options.strict && earlier && earlier != toString(Match::Exact) &&
      earlier != toString(Match::Compatible))
    return context.reportMiss(op, "the attached parameters are only a '" +
                                      earlier.getValue() + "' match");
  return success();
}

void wavetune::reportLeft(Operation *op, Error reason) {
  mlir::emitRemark(op->getLoc())
      << "wavetune leaves this " << op->getName().getStringRef()
      << " as it is: " << toString(std::move(reason));
}

/// Keeps the op's own parameters in `choice`, which holds the database's.
static LogicalResult keepOwn(GemmChoice &choice, Attribute own,
                             PassContext &context) {
  Expected<GemmParams> params =
      fromAttribute(own, choice.gemm.problem, choice.target);
  if (!params)
    return emitError(choice.op,
                     withContext(paramsAttrName + " for " + choice.target.str(),
                                 params.takeError()));
  if (*params != choice.params && choice.match <= Match::Ambiguous)
    mlir::emitWarning(choice.op.getLoc())
        << "this op's own " << paramsAttrName << " shadow the stored "
        << toString(choice.params) << "; give the pass 'override' to use those";
  choice.params = *params;
  choice.match = std::nullopt;
  return checkEarlierMatch(choice.op, context);
}

static LogicalResult settle(GemmChoice &choice, const Found &found,
                            PassContext &context) {
  if (Attribute own = choice.op->getAttr(paramsAttrName);
      own && !context.options.overrideOwn)
    return keepOwn(choice, own, context);
  if (found.source)
    context.noteUse(*found.source);
  if (isMiss(found.match))
    return context.reportMiss(choice.op, found.explanation);
  if (!found.explanation.empty())
    mlir::emitWarning(choice.op.getLoc(), found.explanation);
  return success();
}

static Expected<LinalgGemm> recognize(linalg::LinalgOp op, const Target &target,
                                      bool fuse, AcceptGemm accept) {
  WT_TRY(LinalgGemm gemm, matchGemm(op, target.fp8()));
  if (fuse)
    gemm = fuseNeighbours(op, gemm);
  WT_CHECK(checkSupported(gemm.problem, target));
  if (accept)
    WT_CHECK(accept(op, gemm, target));
  return gemm;
}

FailureOr<std::vector<GemmChoice>> wavetune::chooseGemms(ModuleOp module,
                                                         PassContext &context,
                                                         AcceptGemm accept) {
  std::vector<GemmChoice> choices;
  bool ok = true;
  Error damage = context.database.snapshot([&]() -> Error {
    for (linalg::LinalgOp op : findContractions(module)) {
      FailureOr<Target> target = context.targetOf(op);
      if (failed(target)) {
        ok = false;
        break;
      }
      Expected<LinalgGemm> gemm =
          recognize(op, *target, context.options.fuse, accept);
      Expected<Found> found =
          gemm ? lookup(context.database, *target, gemm->problem)
               : gemm.takeError();
      if (found.errorIsA<DatabaseError>())
        return found.takeError();
      if (found)
        ok &= succeeded(
            settle(choices.emplace_back(GemmChoice{
                       op, *gemm, *target, found->params, found->match}),
                   *found, context));
      else
        reportLeft(op, found.takeError());
    }
    return Error::success();
  });
  if (damage)
    return emitError(module, std::move(damage));
  if (!ok)
    return failure();
  return choices;
}
