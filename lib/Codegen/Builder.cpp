// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Builders.h"

#include "wavetune/Gemm/Space.h"

#include "mlir/IR/Verifier.h"

using namespace mlir;
using namespace wavetune;

Type wavetune::toMlirType(ElementType type, Fp8Kind fp8, MLIRContext *context) {
  bool fnuz = fp8 == Fp8Kind::Fnuz;
  switch (type) {
  case ElementType::F32:
    return Float32Type::get(context);
  case ElementType::F16:
    return Float16Type::get(context);
  case ElementType::BF16:
    return BFloat16Type::get(context);
  case ElementType::FP8:
    return fnuz ? Type(Float8E4M3FNUZType::get(context))
                : Type(Float8E4M3FNType::get(context));
  case ElementType::BF8:
    return fnuz ? Type(Float8E5M2FNUZType::get(context))
                : Type(Float8E5M2Type::get(context));
  case ElementType::I8:
  case ElementType::I32:
    return IntegerType::get(context, 8 * byteSize(type));
  }
  llvm_unreachable("every type is handled");
}

Operation *wavetune::buildGemm(Location location, const GemmProblem &problem,
                               const GemmParams &params, const Target &target) {
  Emitter emitter(location);
  GemmPlan plan = planGemm(problem, params, target);
  Operation *kernels =
      target.isHost()
          ? buildHostGemm(emitter,
                          HostShape(problem, std::get<HostParams>(params),
                                    *target.hostIsa()),
                          target, plan)
          : buildAmdGemm(emitter,
                         AmdShape(problem, std::get<AmdParams>(params),
                                  *target.processor()),
                         target, plan);
  // Folding leaves constants behind.
  kernels->walk([](arith::ConstantOp constant) {
    if (constant.use_empty())
      constant.erase();
  });
  return kernels;
}

Expected<std::string>
wavetune::buildAndCompile(const Target &target, Emit emit,
                          function_ref<Operation *(Location)> build) {
  DialectRegistry registry;
  registerKernelDialects(registry);
  MLIRContext context(registry, MLIRContext::Threading::DISABLED);
  context.loadAllAvailableDialects();
  OwningOpRef<Operation *> kernels = build(UnknownLoc::get(&context));
  return compileKernels(kernels.get(), target, emit);
}

Expected<std::string> wavetune::compileGemm(const GemmProblem &problem,
                                            const GemmParams &params,
                                            const Target &target, Emit emit) {
  WT_CHECK(checkValid(problem, params, target));
  return buildAndCompile(target, emit, [&](Location location) {
    return buildGemm(location, problem, params, target);
  });
}
