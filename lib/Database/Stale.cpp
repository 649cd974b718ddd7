// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "wavetune/Database/Stale.h"

#include "wavetune/Database/KernelEntry.h"
#include "wavetune/Gemm/Params.h"

#include "llvm/Config/llvm-config.h"

using namespace wavetune;

static std::string otherLlvm(StringRef version) {
  return llvm::formatv("measured with LLVM {0}, and this is {1}", version,
                       LLVM_VERSION_STRING);
}

std::string wavetune::whyStale(const Trial &trial) {
  if (trial.family != Family::Wavetune ||
      (trial.generator == 0 && trial.origin != Origin::Measured))
    return "";
  if (trial.generator != generatorVersion)
    return llvm::formatv("measured with kernel generator {0}, and this is {1}",
                         trial.generator, generatorVersion);
  if (!trial.compiler.empty() && trial.compiler != LLVM_VERSION_STRING)
    return otherLlvm(trial.compiler);
  return "";
}

std::string wavetune::whyStale(const KernelEntry &entry) {
  StringRef text = entry.compiler;
  if (!text.consume_front("LLVM "))
    text = text.split("clang version ").second;
  StringRef version = text.split(' ').first;
  int major = 0;
  if (text.consumeInteger(10, major) || major >= LLVM_VERSION_MAJOR)
    return "";
  return otherLlvm(version);
}

std::string wavetune::describeStale(const Trial &first, size_t count) {
  std::string others =
      count > 1 ? llvm::formatv(" (so are {0} more)", count - 1).str() : "";
  return llvm::formatv("the entry for '{0}' is stale{1}: it was {2}; run "
                       "'wavetune tune' again",
                       first.problem.key(), others, whyStale(first));
}
