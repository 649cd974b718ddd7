// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "wavetune/Codegen/Fingerprint.h"

#include "mlir/IR/AsmState.h"
#include "mlir/IR/Operation.h"
#include "mlir/IR/SymbolTable.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/xxhash.h"

using namespace mlir;

SetVector<Operation *> wavetune::symbolsReachedFrom(Operation *kernel) {
  SetVector<Operation *> reached;
  reached.insert(kernel);
  for (size_t i = 0; i < reached.size(); ++i)
    for (const SymbolTable::SymbolUse &use :
         SymbolTable::getSymbolUses(reached[i])
             .value_or(SymbolTable::UseRange({})))
      if (Operation *used = SymbolTable::lookupNearestSymbolFrom(
              use.getUser(), use.getSymbolRef()))
        reached.insert(used);
  return reached;
}

std::string wavetune::fingerprintOf(Operation *kernel) {
  std::string text;
  llvm::raw_string_ostream os(text);
  for (Operation *symbol : symbolsReachedFrom(kernel)) {
    AsmState state(
        symbol,
        OpPrintingFlags().printGenericOpForm().useLocalScope().enableDebugInfo(
            false));
    for (Region &region : symbol->getRegions()) {
      for (Block &block : region) {
        llvm::interleaveComma(block.getArgumentTypes(), os);
        for (Operation &op : block)
          op.print(os, state);
      }
    }
  }
  return llvm::formatv("mlir:{0:x-16}", llvm::xxh3_64bits(text));
}
