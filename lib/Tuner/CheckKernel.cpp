// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "wavetune/Tuner/CheckKernel.h"

#include "wavetune/Codegen/CodeObject.h"
#include "wavetune/Codegen/Compile.h"
#include "wavetune/Emulator/Assembly.h"
#include "wavetune/Gemm/Plan.h"

using namespace wavetune;

Expected<KernelCheck> wavetune::checkKernel(const GemmProblem &problem,
                                            const GemmParams &params,
                                            const Target &target) {
  KernelCheck check;
  WT_TRY(std::string ir, compileGemm(problem, params, target, Emit::Llvm));
  WT_TRY(check.emulation,
         verifyGemm(ir, problem, std::get<AmdParams>(params), target));
  for (const auto &[fault, message] : check.emulation.faults.all())
    check.findings.push_back(toString(fault).str() + ": " + message);

  const Processor &processor = *target.processor();
  WT_TRY(std::string code, compileGemm(problem, params, target, Emit::Binary));
  WT_TRY(std::vector<KernelFacts> kernels, readKernelFacts(code, processor));
  for (const KernelFacts &kernel : kernels) {
    check.spills += kernel.spills;
    WT_TRY(std::string instructions,
           disassemble(code, kernel.symbol, processor));
    if (Error hazard = checkStoreHazards(instructions, processor))
      check.findings.push_back(toString(std::move(hazard)));
    if (kernel.symbol ==
        planGemm(problem, params, target).launches.front().symbol)
      check.emulation.conflicts =
          holdAgainstOpcodes(check.emulation.conflicts,
                             check.emulation.ldsInstructions, instructions);
  }
  return check;
}
