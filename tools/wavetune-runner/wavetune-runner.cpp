// The process in which wavetune runs kernels.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "wavetune/Runtime/Runner.h"

int main(int, char **argv) { return wavetune::serveRunner(argv); }
