// Arithmetic on parameters, as C and Python write it. SQLite evaluates it.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_OPS_USERKERNEL_EXPRESSION_H
#define WAVETUNE_OPS_USERKERNEL_EXPRESSION_H

#include "wavetune/Support/Error.h"

#include <memory>
#include <vector>

namespace wavetune {

struct Parameter {
  std::string name;
  /// As they are written. The first is the baseline's.
  std::vector<std::string> values;
};

/// For each parameter, the position of its value.
using Levels = ArrayRef<uint16_t>;

/// Only one thread may use these.
class Expression {
public:
  /// `place` starts every message.
  static Expected<Expression>
  parse(StringRef text, ArrayRef<Parameter> parameters, StringRef place);

  /// Fails on a division by zero. A truth value is 0 or 1.
  Expected<double> evaluate(Levels levels) const;
  /// The positions of the parameters that it reads.
  ArrayRef<size_t> reads() const;
  /// "PLACE: 'TEXT' `what`, at A=1 B=2".
  Error errorAt(Levels levels, const llvm::Twine &what) const;

private:
  struct State;
  std::shared_ptr<State> state;
};

} // namespace wavetune

#endif // WAVETUNE_OPS_USERKERNEL_EXPRESSION_H
