// The files that a sweep's samples may depend on.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_OPS_USERKERNEL_SWEEPINPUTS_H
#define WAVETUNE_OPS_USERKERNEL_SWEEPINPUTS_H

#include "wavetune/Ops/UserKernel/SweepSpec.h"

#include <map>

namespace wavetune {

/// For each path, a text that changes whenever the file does.
using FileStamps = std::map<std::string, std::string>;

/// In kernel mode, these are the buffers' files. An application may read any
/// file, so they are all under the spec's directory, but for hidden folders and
/// those that start with `database`, and those that its commands name. There is
/// no answer if they are too many to watch.
std::optional<FileStamps> stampInputs(const SweepSpec &spec,
                                      StringRef database);

/// Changes with the files that an application's commands name, but for its
/// `code_object`.
std::string digestOfNamedFiles(const SweepSpec &spec);

} // namespace wavetune

#endif // WAVETUNE_OPS_USERKERNEL_SWEEPINPUTS_H
