// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "wavetune/Target/VisibleDevices.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Process.h"

using namespace wavetune;

/// `entry` is an index, or the start of exactly one UUID.
static std::optional<size_t> findEntry(ArrayRef<GpuFacts> gpus,
                                       StringRef entry) {
  SmallVector<size_t> found;
  size_t number = 0;
  bool isNumber = llvm::to_integer(entry, number, 10);
  for (auto [index, gpu] : llvm::enumerate(gpus))
    if (isNumber ? index == number
                 : entry.size() > StringRef("GPU-").size() &&
                       StringRef(gpu.uuid).starts_with_insensitive(entry))
      found.push_back(index);
  return found.size() == 1 ? std::optional(found.front()) : std::nullopt;
}

/// Returns whether `variable` is set.
static bool applyList(StringRef variable, bool repeatEndsList,
                      std::vector<GpuFacts> &gpus,
                      std::vector<std::string> &warnings) {
  std::optional<std::string> list = llvm::sys::Process::GetEnv(variable);
  if (!list)
    return false;
  SmallVector<size_t> seen;
  std::vector<GpuFacts> chosen;
  for (StringRef entry : llvm::split(StringRef(*list).rtrim(','), ',')) {
    std::optional<size_t> index = findEntry(gpus, entry.trim());
    bool repeats = index && llvm::is_contained(seen, *index);
    if (!index || (repeats && repeatEndsList)) {
      warnings.push_back(llvm::formatv(
          "{0}: '{1}' {2}, so the list ends there", variable, entry,
          repeats ? "is a repeat" : "does not name one GPU"));
      break;
    }
    if (repeats)
      continue;
    seen.push_back(*index);
    chosen.push_back(gpus[*index]);
  }
  gpus = std::move(chosen);
  return true;
}

std::vector<GpuFacts>
wavetune::selectVisible(std::vector<GpuFacts> gpus,
                        std::vector<std::string> &warnings) {
  applyList("ROCR_VISIBLE_DEVICES", /*repeatEndsList=*/true, gpus, warnings);
  // The layer above numbers what ROCr left. It reads GPU_DEVICE_ORDINAL only
  // for OpenCL.
  for (StringRef variable : {"HIP_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES"})
    if (applyList(variable, /*repeatEndsList=*/false, gpus, warnings))
      break;
  return gpus;
}
