// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "GemmChoice.h"
#include "wavetune/Transforms/Passes.h"

namespace wavetune {
#define GEN_PASS_DEF_ATTACHGEMMPARAMS
#include "wavetune/Transforms/Passes.h.inc"
} // namespace wavetune

using namespace mlir;
using namespace wavetune;

namespace {
struct AttachGemmParamsPass
    : wavetune::impl::AttachGemmParamsBase<AttachGemmParamsPass> {
  using Base::Base;

  void runOnOperation() override {
    FailureOr<PassContext> context = PassContext::create(
        getOperation(), {db, target, numCu, numXcd, strict, overrideOwn});
    if (failed(context))
      return signalPassFailure();
    auto choices = chooseGemms(getOperation(), *context);
    LogicalResult foreign = attachPerfConfigs(getOperation(), *context);
    context->finish();
    if (failed(choices) || failed(foreign))
      return signalPassFailure();
    for (GemmChoice &choice : *choices) {
      if (!choice.match)
        continue;
      choice.op->setAttr(
          paramsAttrName,
          toAttribute(choice.buckets.front().params, &getContext()));
      choice.op->setAttr(
          matchAttrName,
          StringAttr::get(&getContext(), toString(*choice.match)));
    }
    // Only discardable attributes are new, so the IR need not be verified
    // again.
    markAllAnalysesPreserved();
  }
};
} // namespace
