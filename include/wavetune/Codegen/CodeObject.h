// Facts read from a finished AMD code object.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_CODEGEN_CODEOBJECT_H
#define WAVETUNE_CODEGEN_CODEOBJECT_H

#include "wavetune/Target/Processor.h"

#include <string>
#include <vector>

namespace wavetune {

struct KernelFacts {
  std::string symbol;
  /// Vector registers, accumulation registers included.
  int vgprs = 0;
  int sgprs = 0;
  /// Registers that are spilled to memory.
  int spills = 0;
  int ldsBytes = 0;
  int scratchBytes = 0;
  int maxBlockSize = 0;
  /// Waves per EU.
  int occupancy = 0;
  /// What keeps it from being higher, such as "registers"; empty at the most.
  std::string limitedBy;
};

Expected<std::vector<KernelFacts>> readKernelFacts(StringRef codeObject,
                                                   const Processor &processor);

/// The bytes of a function or a kernel descriptor.
Expected<StringRef> readSymbol(StringRef codeObject, StringRef symbol);

/// The instructions of a function, one on each line.
Expected<std::string> disassemble(StringRef codeObject, StringRef symbol,
                                  const Processor &processor);

} // namespace wavetune

#endif // WAVETUNE_CODEGEN_CODEOBJECT_H
