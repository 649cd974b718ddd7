// The child's side of a `Runner`.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_RUNTIME_SERVER_H
#define WAVETUNE_RUNTIME_SERVER_H

namespace wavetune {

/// Holds a device, and checks and times what the parent sends until it goes
/// away. Returns the exit code for `main`.
int serveRunner();

} // namespace wavetune

#endif // WAVETUNE_RUNTIME_SERVER_H
