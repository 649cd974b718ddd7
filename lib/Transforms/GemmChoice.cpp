// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "GemmChoice.h"

#include "wavetune/Ops/Gemm/HostShape.h"
#include "wavetune/Ops/Gemm/Linalg/Constants.h"
#include "wavetune/Ops/Gemm/Linalg/GemmMatcher.h"
#include "wavetune/Ops/Gemm/Ranges.h"
#include "wavetune/Ops/Gemm/Space.h"

#include "mlir/IR/Builders.h"

using namespace mlir;
using namespace wavetune;

DictionaryAttr wavetune::toAttribute(const Params &params,
                                     MLIRContext *context) {
  Builder builder(context);
  NamedAttrList entries;
  for (auto [spec, value] : llvm::zip_equal(params.specs, params.values))
    if (value != spec.implied)
      entries.append(spec.name,
                     spec.labels.empty()
                         ? Attribute(builder.getI64IntegerAttr(value))
                         : builder.getStringAttr(spec.labels[value]));
  return entries.getDictionary(context);
}

/// Reads an op's own parameters. One that is left out takes its default.
static Expected<GemmParams> fromAttribute(Attribute attribute,
                                          const GemmProblem &problem,
                                          const Target &target) {
  auto entries = dyn_cast<DictionaryAttr>(attribute);
  if (!entries)
    return makeError("expected a dictionary");
  Params params = defaultParams(target);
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

LogicalResult wavetune::reportLeft(Operation *op, Error reason,
                                   const PassContext &context) {
  auto structured = dyn_cast<linalg::LinalgOp>(op);
  bool fails =
      context.options.strict && (!structured || multipliesMatrices(structured));
  (fails ? mlir::emitError(op->getLoc()) : mlir::emitRemark(op->getLoc()))
      << "wavetune leaves this " << op->getName().getStringRef()
      << " as it is: " << toString(std::move(reason));
  return failure(fails);
}

/// Keeps the op's own parameters in `choice`, which holds the database's.
static LogicalResult keepOwn(GemmChoice &choice, const LinalgGemm &alone,
                             Attribute own, PassContext &context) {
  // A pass that does not fuse, or that has another database, may have attached
  // them.
  SmallVector<LinalgGemm, 4> readings;
  for (LinalgGemm gemm : {choice.gemm, alone}) {
    bool canPack = choice.target.isHost() && canPackB(gemm);
    for (bool packed :
         {choice.gemm.problem.packedB, !choice.gemm.problem.packedB}) {
      gemm.problem.packedB = packed && canPack;
      readings.push_back(gemm);
    }
  }
  const auto *fitting = llvm::find_if(readings, [&](const LinalgGemm &gemm) {
    return !errorToBool(
        fromAttribute(own, gemm.problem, choice.target).takeError());
  });
  choice.gemm = fitting == readings.end() ? alone : *fitting;
  Expected<GemmParams> params =
      fromAttribute(own, choice.gemm.problem, choice.target);
  if (!params)
    return emitError(choice.op,
                     withContext(paramsAttrName + " for " + choice.target.str(),
                                 params.takeError()));
  if (*params != choice.buckets.back().params &&
      choice.match <= Match::Ambiguous)
    mlir::emitWarning(choice.op.getLoc())
        << "this op's own " << paramsAttrName << " shadow the stored "
        << toString(choice.buckets.back().params)
        << "; give the pass 'override' to use those";
  choice.buckets = {{choice.gemm.problem, *params}};
  choice.match = std::nullopt;
  return checkEarlierMatch(choice.op, context);
}

static LogicalResult settle(GemmChoice &choice, const LinalgGemm &alone,
                            const Found &found, PassContext &context) {
  if (Attribute own = choice.op->getAttr(paramsAttrName);
      own && !context.options.overrideOwn)
    return keepOwn(choice, alone, own, context);
  if (found.source)
    context.noteUse(*found.source);
  if (isMiss(found.match))
    return context.reportMiss(choice.op, found.explanation);
  if (!found.explanation.empty())
    mlir::emitWarning(choice.op.getLoc(), found.explanation);
  return success();
}

namespace {

/// The reading of an op that a pass goes by, and its parameters.
struct Answer {
  LinalgGemm gemm;
  /// Of a range, that of the bucket with the worst match.
  Found found;
  /// Empty for a fixed M.
  std::vector<Bucket> buckets = {};
};

} // namespace

static Error checkEncoding(Operation *op, const GemmProblem &problem,
                           const Target &target) {
  if (problem.hasFloat8() && fp8KindOf(op) != target.fp8())
    return makeError("its 8-bit floats are {0}, but {1} reads {2}",
                     toString(fp8KindOf(op)), target.cpuName(),
                     toString(target.fp8()));
  return Error::success();
}

static Error checkTaken(Operation *op, const LinalgGemm &gemm,
                        const Target &target, AcceptGemm accept) {
  const GemmProblem &problem = gemm.problem;
  if (target.isHost() && needsConversion(problem))
    return makeError(
        "the host's kernel for {0} is slow, so the passes do not take it",
        problem.inputTypes());
  WT_CHECK(checkSupported(problem, target));
  WT_CHECK(checkEncoding(op, problem, target));
  return accept ? accept(op, gemm, target) : Error::success();
}

/// `tune -c` has stored one reading or the other, and either serves the op.
static Expected<Answer> answer(linalg::LinalgOp op,
                               const GemmReadings &readings,
                               const Target &target, const PassContext &context,
                               AcceptGemm accept) {
  bool fuse = context.options.fuse;
  const LinalgGemm &own = fuse ? readings.fused : readings.alone;
  const LinalgGemm &other = fuse ? readings.alone : readings.fused;
  WT_CHECK(checkTaken(op, own, target, accept));
  WT_TRY(Found found, lookup(context.database, target, own.problem));
  if (found.match == Match::Exact || other.problem == own.problem ||
      llvm::errorToBool(checkSupported(other.problem, target)))
    return Answer{own, std::move(found)};

  WT_TRY(std::optional<Found> stored,
         lookupStored(context.database, target, other.problem));
  if (!stored || stored->match >= found.match)
    return Answer{own, std::move(found)};
  if (!llvm::errorToBool(checkValid(own.problem, stored->params, target)))
    return Answer{own, std::move(*stored)};
  // Those parameters fit only the kernel that they were tuned as.
  if (!accept || !llvm::errorToBool(accept(op, other, target)))
    return Answer{other, std::move(*stored)};
  return Answer{own, std::move(found)};
}

/// Packs a constant B for the host, unless only the plain problem is tuned.
static Expected<Answer>
answerPacking(linalg::LinalgOp op, GemmReadings readings, const Target &target,
              const PassContext &context, AcceptGemm accept) {
  WT_TRY(Answer plain, answer(op, readings, target, context, accept));
  if (!target.isHost() || !canPackB(plain.gemm))
    return plain;
  for (LinalgGemm *gemm : {&readings.alone, &readings.fused})
    gemm->problem.packedB = canPackB(*gemm);
  WT_TRY(Answer packed, answer(op, readings, target, context, accept));
  return packed.found.match <= plain.found.match ? packed : plain;
}

/// Takes the first reading of dynamic rows that has been tuned, over the range
/// that it was tuned for.
static Expected<Answer> answerRange(linalg::LinalgOp op,
                                    const GemmReadings &readings,
                                    const Target &target, PassContext &context,
                                    AcceptGemm accept) {
  if (!accept)
    return makeError("its sizes are dynamic");
  SmallVector<LinalgGemm, 4> forms = {readings.fused, readings.alone};
  if (!context.options.fuse)
    std::swap(forms[0], forms[1]);
  WT_CHECK(checkTaken(op, forms[0], target, accept));
  if (llvm::errorToBool(checkTaken(op, forms[1], target, accept)))
    forms.pop_back();
  for (auto *form = forms.begin(); form != forms.end(); ++form) {
    if (target.isHost() && canPackB(*form)) {
      form = forms.insert(form, LinalgGemm(*form));
      form++->problem.packedB = true;
    }
  }
  Answer chosen = {forms.front(), {.match = Match::Exact}};
  for (const LinalgGemm &form : forms) {
    WT_TRY(std::optional<GemmProblem> stored,
           storedRange(form.problem, [&](const AnyProblem &bucket) {
             return nearestStored(context.database, target, bucket);
           }));
    if (stored) {
      chosen.gemm = form;
      chosen.gemm.problem = *stored;
      break;
    }
  }
  GemmProblem &range = chosen.gemm.problem;
  for (const GemmProblem &bucket : bucketsAround(range, alignedRows)) {
    WT_TRY(Found found, lookup(context.database, target, bucket));
    chosen.buckets.push_back({bucket, found.params});
    if (found.source)
      context.noteUse(*found.source);
    if (covers(range, bucket) && found.match >= chosen.found.match)
      chosen.found = std::move(found);
  }
  chosen.found.source.reset();
  range.leastM = 1;
  range.m = chosen.buckets.back().problem.m;
  return chosen;
}

FailureOr<std::vector<GemmChoice>> wavetune::chooseGemms(ModuleOp module,
                                                         PassContext &context,
                                                         AcceptGemm accept) {
  std::vector<GemmChoice> choices;
  GemmMatcher matcher;
  bool ok = true;
  Error damage = context.database.snapshot([&]() -> Error {
    for (linalg::LinalgOp op : findContractions(module)) {
      FailureOr<Target> target = context.targetOf(op);
      if (failed(target)) {
        ok = false;
        break;
      }
      Expected<GemmReadings> readings = matcher.match(op);
      // No pass takes `--dim`, which the matcher would advise.
      if (!readings && op.hasDynamicShape()) {
        llvm::consumeError(readings.takeError());
        readings = makeError("its sizes are dynamic, and not only the rows of "
                             "one product with static N and K");
      }
      Expected<Answer> given =
          !readings ? readings.takeError()
          : readings->fused.problem.hasRange()
              ? answerRange(op, *readings, *target, context, accept)
              : answerPacking(op, *readings, *target, context, accept);
      if (given.errorIsA<DatabaseError>())
        return given.takeError();
      if (!given) {
        ok &= succeeded(reportLeft(op, given.takeError(), context));
        continue;
      }
      auto &[gemm, found, buckets] = *given;
      if (buckets.empty())
        buckets.push_back({gemm.problem, found.params});
      choices.push_back({op, gemm, *target, buckets, found.match});
      ok &= succeeded(settle(choices.back(), readings->alone, found, context));
    }
    return Error::success();
  });
  if (damage)
    return emitError(module, std::move(damage));
  if (!ok)
    return failure();
  return choices;
}
