// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "PassContext.h"
#include "wavetune/Codegen/Builder.h"
#include "wavetune/Transforms/Passes.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"

namespace wavetune {
#define GEN_PASS_DEF_COMPILEKERNELS
#include "wavetune/Transforms/Passes.h.inc"
} // namespace wavetune

using namespace mlir;
using namespace wavetune;

static Error replaceByBinary(gpu::GPUModuleOp module, StringRef spelling) {
  WT_TRY(Target target, Target::parse(spelling));
  if (!target.processor() || !module.getTargets())
    return makeError("this gpu.module was not made by wavetune-lower-gemm");
  WT_TRY(std::string code, compileKernels(module, target, Emit::Binary));
  OpBuilder builder(module);
  Attribute object = gpu::ObjectAttr::get(module.getTargetsAttr()[0],
                                          gpu::CompilationTarget::Binary,
                                          builder.getStringAttr(code));
  gpu::BinaryOp::create(builder, module.getLoc(), module.getName(), Attribute(),
                        builder.getArrayAttr(object));
  module.erase();
  return Error::success();
}

namespace {
struct CompileKernelsPass
    : wavetune::impl::CompileKernelsBase<CompileKernelsPass> {
  void getDependentDialects(DialectRegistry &registry) const override {
    registerKernelDialects(registry);
  }

  void runOnOperation() override {
    getOperation().walk([&](gpu::GPUModuleOp module) {
      auto target = module->getAttrOfType<StringAttr>(targetAttrName);
      if (!target)
        return;
      if (Error error = replaceByBinary(module, target)) {
        (void)emitError(module, std::move(error));
        signalPassFailure();
      }
    });
  }
};
} // namespace
