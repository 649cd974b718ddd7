// The pipeline from `linalg` to kernels and their launches.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "wavetune/Transforms/Passes.h"

#include "mlir/Pass/PassManager.h"

namespace wavetune {
#define GEN_PASS_DEF_GEMMPIPELINE
#include "wavetune/Transforms/Passes.h.inc"
} // namespace wavetune

using namespace mlir;
using namespace wavetune;

namespace {
struct GemmPipelinePass : wavetune::impl::GemmPipelineBase<GemmPipelinePass> {
  using Base::Base;

  OpPassManager passes() const {
    OpPassManager manager(ModuleOp::getOperationName());
    manager.addPass(createLowerGemm({.db = db,
                                     .target = target,
                                     .numCu = numCu,
                                     .numXcd = numXcd,
                                     .strict = strict,
                                     .overrideOwn = overrideOwn,
                                     .fuse = fuse,
                                     .copy = copy,
                                     .async = async,
                                     .summary = summary}));
    manager.addPass(createCompileKernels());
    return manager;
  }

  void getDependentDialects(DialectRegistry &registry) const override {
    passes().getDependentDialects(registry);
  }

  void runOnOperation() override {
    OpPassManager manager = passes();
    if (failed(runPipeline(manager, getOperation())))
      signalPassFailure();
  }
};
} // namespace
