// Holds a spec's workloads against the kernel that they would launch.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_LIB_OPS_USERKERNEL_LAUNCHCHECK_H
#define WAVETUNE_LIB_OPS_USERKERNEL_LAUNCHCHECK_H

#include "wavetune/MachineCode/CodeObject.h"
#include "wavetune/Ops/UserKernel/SweepSpec.h"

namespace llvm {
class Function;
} // namespace llvm

namespace wavetune {

/// Returns the workloads, with bytes of zero wherever the kernel's arguments
/// have padding. `ir`, if there is any, adds the types of scalars and the
/// fields of structs.
Expected<std::vector<KernelWorkload>>
fitWorkloads(ArrayRef<KernelWorkload> workloads, const KernelFacts &facts,
             const llvm::Function *ir, const Processor &processor);

/// Fails if the kernel depends on a variable that only its program would set,
/// or may change one, and a workload's `globals` lack it. Those that the kernel
/// uses get their symbols as names.
Error fitVariables(StringRef object, StringRef symbol, const llvm::Function *ir,
                   llvm::MutableArrayRef<KernelWorkload> workloads);

/// One of the arguments that a spec must give.
struct ArgumentSlot {
  /// The kernel's own parameter that it is, or is a field of.
  size_t parameter;
  /// Absent for a buffer.
  std::optional<ElementType> scalar;
};
std::vector<ArgumentSlot> argumentSlots(const KernelFacts &facts,
                                        const llvm::Function *ir);

} // namespace wavetune

#endif // WAVETUNE_LIB_OPS_USERKERNEL_LAUNCHCHECK_H
