// Reading and writing whole files.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_SUPPORT_FILES_H
#define WAVETUNE_SUPPORT_FILES_H

#include "wavetune/Support/Error.h"

namespace wavetune {

/// Writes all of `content` to what `path` stands for; `-` is standard output.
/// A link, a pipe or a device stays what it is, and a file keeps its owner and
/// mode. If there is no room, an older file is as it was.
Error replaceFile(StringRef path, StringRef content);

/// The same for more than memory should hold. If `write` fails, an older file
/// is as it was.
using WriteContent = llvm::function_ref<Error(llvm::raw_ostream &)>;
Error replaceFile(StringRef path, WriteContent write);

/// Makes the file if there is none.
Error appendToFile(StringRef path, StringRef content);

/// Writes in place, and gives the file a time later than that of anything built
/// before.
Error writeWholeFile(StringRef path, StringRef contents);

/// Fails on a pipe or a device.
Expected<std::string> readWholeFile(StringRef path);

/// A short text that differs for different `bytes`, and is fit for a file's
/// name.
std::string digestOf(StringRef bytes);

} // namespace wavetune

#endif // WAVETUNE_SUPPORT_FILES_H
