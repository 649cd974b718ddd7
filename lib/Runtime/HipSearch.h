// Where a HIP runtime may be installed.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_LIB_RUNTIME_HIPSEARCH_H
#define WAVETUNE_LIB_RUNTIME_HIPSEARCH_H

#include <string>
#include <vector>

namespace wavetune {

/// What to ask the loader for, in order. A bare name is for its own search.
std::vector<std::string> hipLibraryPaths();

/// A runtime may need the newer libstdc++ that lies beside it, as conda's
/// does, and a process can hold only one. If so, this starts the program
/// again with that one.
void adoptHipsCxxLibrary(char **argv);

} // namespace wavetune

#endif // WAVETUNE_LIB_RUNTIME_HIPSEARCH_H
