// The names of a kernel, and how closely an entry's text names it.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_DATABASE_KERNELNAMES_H
#define WAVETUNE_DATABASE_KERNELNAMES_H

#include "wavetune/Support/Error.h"

namespace wavetune {

/// Of two that name one kernel, the greater wins.
struct Specificity {
  enum Level : uint8_t { Glob, Template, Name, Signature, Symbol };
  Level level = Glob;
  /// A glob's plain characters, and its wildcards for just one character.
  int literals = 0;
  int singles = 0;

  auto operator<=>(const Specificity &) const = default;
};

/// A kernel's spellings. The demangled ones have no spaces, no return type and
/// no anonymous namespace.
struct KernelNames {
  static KernelNames ofSymbol(StringRef symbol);
  /// What the text of an entry, which is no glob, tells of its kernel.
  static KernelNames ofEntry(StringRef text);

  /// Nothing if `pattern` does not name this kernel.
  std::optional<Specificity> match(StringRef pattern) const;
  /// Whether `pattern` lacks only the namespace or has other parameters.
  bool isNearly(StringRef pattern) const;

  std::string symbol;
  /// `ns::scale<float>(float*)`; empty if the parameters are not known.
  std::string signature;
  /// `ns::scale<float>`.
  std::string name;
};

/// The specificity that `pattern` has for the kernel that it best describes.
Specificity specificityOf(StringRef pattern);

inline bool isGlob(StringRef pattern) {
  return specificityOf(pattern).level == Specificity::Glob;
}

Error verifyKernelPattern(StringRef pattern);

} // namespace wavetune

#endif // WAVETUNE_DATABASE_KERNELNAMES_H
