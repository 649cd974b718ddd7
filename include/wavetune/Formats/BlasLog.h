// The output and the command lines of hipblaslt-bench and rocblas-bench, their
// libraries' profiles, and PyTorch's TunableOp files.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_FORMATS_BLASLOG_H
#define WAVETUNE_FORMATS_BLASLOG_H

#include "wavetune/Formats/BlasCall.h"

#include "llvm/ADT/STLFunctionalExtras.h"

namespace wavetune {

/// A timed result, or a call that was only logged.
struct BlasRecord {
  size_t line = 0;
  /// `hipblaslt`, `rocblas` or `tunableop`.
  StringRef library;
  BlasCall call;
  /// Both are positive and finite, or both are absent: on a command line, and
  /// where the log has `nan`, `N/A`, `None` or a failed check.
  std::optional<double> tflops, us;
  /// Whether it is a command line or an untuned entry, which never has a time.
  bool callOnly = false;
  /// Whether it stands under `Winner:`, and so repeats an earlier result.
  bool winner = false;
  /// Whether the types are a guess, as rocblas-bench prints none.
  bool typesAssumed = false;
  /// As the log has them, or empty: `AMD Instinct MI300X`, `gfx942:xnack-`.
  std::string device, arch, solution;
  std::optional<int64_t> numCu;
  /// Whether buffers rotated, so that caches were cold; absent if not stated.
  std::optional<bool> cold;
  /// How often a profile has counted it; 0 in any other log.
  int64_t calls = 0;
};

struct BlasLogOptions {
  /// The input type of a result that states none and follows no command line
  /// that does. Without it, rocblas-bench's default of f32 is assumed.
  std::optional<ElementType> type;
  /// If set, it gets the error of each bad row, with file and line, and the
  /// reading goes on.
  llvm::function_ref<void(Error)> skipBadRow;
  /// If set, it gets each call or result that is not of a GEMM.
  llvm::function_ref<void(size_t line, StringRef cause)> leaveOut;
  /// The file's text, if it has been read already.
  std::optional<StringRef> contents;
};

constexpr llvm::StringLiteral typesAssumedWarning =
    "the log states no types, so f32 is assumed; give another with --data-type";

constexpr llvm::StringLiteral typesAssumedPhrase =
    "types that it does not state (see --data-type)";

/// Whether `line` shows that its file is for `readBlasLog`.
bool isBlasLogLine(StringRef line);

/// Every record of `path` (`-` is standard input), in order. Formats are told
/// by content and may be mixed; other lines are passed over. A file with no
/// record is an error.
Expected<std::vector<BlasRecord>>
readBlasLog(StringRef path, const BlasLogOptions &options = {});

/// The same, in constant memory.
Error forEachBlasRecord(StringRef path, const BlasLogOptions &options,
                        llvm::function_ref<void(const BlasRecord &)> visit);

} // namespace wavetune

#endif // WAVETUNE_FORMATS_BLASLOG_H
