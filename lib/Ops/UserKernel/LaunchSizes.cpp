// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "wavetune/Ops/UserKernel/LaunchSizes.h"

#include "wavetune/Target/WavesPerEu.h"

#include <cmath>

using namespace wavetune;

Error wavetune::checkExtents(const KernelWorkload &workload, int maxThreads) {
  if (int64_t threads = llvm::product_of(workload.block); threads > maxThreads)
    return makeError("a block of {0} threads is past {1}, {2}", threads,
                     maxThreads == maxBlockSize ? "the GPU's limit"
                                                : "'max_threads'",
                     maxThreads);
  for (auto [blocks, threads] : llvm::zip_equal(workload.grid, workload.block))
    if (uint64_t(blocks) * threads > UINT32_MAX)
      return makeError(
          "{0} blocks of {1} threads are past the {2} threads of one "
          "dimension; 'grid' counts blocks",
          blocks, threads, UINT32_MAX);
  return Error::success();
}

Expected<std::string> wavetune::applySizes(KernelWorkload &workload,
                                           ArrayRef<LaunchSize> sizes,
                                           Levels levels, int maxThreads) {
  for (const auto &[expression, least, most, set] : sizes) {
    WT_TRY(double size, expression.evaluate(levels));
    if (size != std::trunc(size))
      return expression.errorAt(levels, "is no whole number");
    if (size < double(least) || size > double(most))
      return toString(expression.errorAt(
          levels, llvm::formatv("is {0:f0}, and not from {1} to {2}", size,
                                least, most)));
    set(workload, int64_t(size));
  }
  return toString(checkExtents(workload, maxThreads));
}

SmallVector<BufferArgument *> wavetune::buffersOf(KernelWorkload &workload) {
  SmallVector<BufferArgument *> buffers;
  for (KernelArgument &argument :
       llvm::concat<KernelArgument>(workload.arguments, workload.globals))
    if (auto *buffer = std::get_if<BufferArgument>(&argument.value))
      buffers.push_back(buffer);
  return buffers;
}
