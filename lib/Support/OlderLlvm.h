// What the LLVM plugin uses of LLVM 22 and an older LLVM lacks. Only the build
// of the plugin alone includes it.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_LIB_SUPPORT_OLDERLLVM_H
#define WAVETUNE_LIB_SUPPORT_OLDERLLVM_H

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ADT/StableHashing.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/DiagnosticPrinter.h"
#include "llvm/Support/ErrorHandling.h"

#include <numeric>

// A vendor's LLVM is a snapshot, whose version does not say what it has. LLVM's
// own name wins over one that a using-directive brings in, so none is asked.
namespace wavetune::older_llvm {

// NOLINTBEGIN(readability-identifier-naming)
template <typename Callable>
class scope_exit {
public:
  explicit scope_exit(Callable callable) : callable(std::move(callable)) {}
  scope_exit(const scope_exit &) = delete;
  ~scope_exit() {
    if (callable)
      (*callable)();
  }
  void release() { callable.reset(); }

private:
  std::optional<Callable> callable;
};

template <typename Range, typename Predicate>
auto filter_to_vector(Range &&range, Predicate predicate) {
  return llvm::to_vector(llvm::make_filter_range(range, predicate));
}
// NOLINTEND(readability-identifier-naming)

class DiagnosticInfoGeneric : public llvm::DiagnosticInfo {
public:
  DiagnosticInfoGeneric(const llvm::Twine &message,
                        llvm::DiagnosticSeverity severity)
      : DiagnosticInfo(llvm::DK_FirstPluginKind, severity),
        message(message.str()) {}
  void print(llvm::DiagnosticPrinter &printer) const override {
    printer << message;
  }

private:
  std::string message;
};

[[noreturn]] inline void reportFatalInternalError(const llvm::Twine &reason) {
  llvm::report_fatal_error(reason);
}

} // namespace wavetune::older_llvm

namespace llvm {
using namespace wavetune::older_llvm;

// These two join overloads that LLVM has, and so must be in its namespace.
inline void replace(std::string &text, char from, char to) {
  std::replace(text.begin(), text.end(), from, to);
}

#if LLVM_VERSION_MAJOR < 20
inline stable_hash stable_hash_combine(ArrayRef<stable_hash> hashes) {
  return stable_hash_combine_range(hashes.begin(), hashes.end());
}
#endif
} // namespace llvm

#endif // WAVETUNE_LIB_SUPPORT_OLDERLLVM_H
