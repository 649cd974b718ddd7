// Decides which parameters a `linalg` op gets; both GEMM passes use it.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_LIB_TRANSFORMS_GEMMCHOICE_H
#define WAVETUNE_LIB_TRANSFORMS_GEMMCHOICE_H

#include "PassContext.h"
#include "wavetune/Ops/Gemm/Linalg/LinalgGemm.h"
#include "wavetune/Ops/Gemm/Params.h"

namespace wavetune {

constexpr llvm::StringLiteral paramsAttrName = "wavetune.params";
constexpr llvm::StringLiteral matchAttrName = "wavetune.match";

/// A problem with a fixed M, or a part of a range, and its parameters.
struct Bucket {
  GemmProblem problem;
  GemmParams params;
};

/// A range's buckets reach at least this M. So calls with more rows can be cut
/// at its multiples, where pointers stay aligned.
constexpr int64_t alignedRows = 16;

struct GemmChoice {
  mlir::linalg::LinalgOp op;
  LinalgGemm gemm;
  Target target;
  /// Those of a range start at 1, and follow each other.
  std::vector<Bucket> buckets;
  /// Absent where the op's own parameters stay.
  std::optional<Match> match;
};

using AcceptGemm = llvm::function_ref<Error(
    mlir::Operation *, const LinalgGemm &, const Target &)>;

/// Chooses for each GEMM in `module`, and reports misses and the ops that are
/// left. A pass that lowers gives `accept`, which may leave a GEMM too, by
/// giving the reason.
mlir::FailureOr<std::vector<GemmChoice>>
chooseGemms(mlir::ModuleOp module, PassContext &context,
            AcceptGemm accept = nullptr);

/// With `strict`, fails on an op whose parameters came from an earlier miss.
mlir::LogicalResult checkEarlierMatch(mlir::Operation *op,
                                      PassContext &context);

/// Says why `op` is left as it is. With `strict`, that fails if it is a GEMM.
mlir::LogicalResult reportLeft(mlir::Operation *op, Error reason,
                               const PassContext &context);

mlir::DictionaryAttr toAttribute(const Params &params,
                                 mlir::MLIRContext *context);

/// Reports misses, and the ops that are left as they are.
mlir::LogicalResult attachPerfConfigs(mlir::ModuleOp module,
                                      PassContext &context);

} // namespace wavetune

#endif // WAVETUNE_LIB_TRANSFORMS_GEMMCHOICE_H
