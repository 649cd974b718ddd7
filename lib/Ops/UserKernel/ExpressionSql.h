// Rewrites an expression for SQLite, whose own operators would mislead: its
// `||` joins text, and its `a < b < c` compares a truth value.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_LIB_OPS_USERKERNEL_EXPRESSIONSQL_H
#define WAVETUNE_LIB_OPS_USERKERNEL_EXPRESSIONSQL_H

#include "wavetune/Ops/UserKernel/Expression.h"

namespace wavetune {

struct ExpressionSql {
  /// `?N` stands for the parameter `reads[N - 1]`. It may call `quotient`,
  /// `floored`, `cdiv`, `remainder` and `raised`.
  std::string text;
  std::vector<size_t> reads;
};

Expected<ExpressionSql> toSql(StringRef text, ArrayRef<Parameter> parameters);

} // namespace wavetune

#endif // WAVETUNE_LIB_OPS_USERKERNEL_EXPRESSIONSQL_H
