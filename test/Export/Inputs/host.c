// Checks each problem on the host, by name and by shape. It is C and C++.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "gemms.h"

static float a[Count], b[Count], c[Count], bias[Count];

int main(void) {
  void *workspace = malloc(wavetune_gemm_workspace_size());
  fill(a, 1), fill(b, 2), fill(c, 3), fill(bias, 4);
  EXPECT(PLAIN(NULL, a, b, c, workspace) == WAVETUNE_OK && isRight(&plain, c));
  fill(c, 3);
  EXPECT(FUSED(NULL, a, b, c, workspace, bias) == WAVETUNE_OK &&
         isRight(&fused, c));
  fill(c, 3);
  EXPECT(!wavetune_gemm(NULL, &plain, a, b, c, workspace, NULL) &&
         isRight(&plain, c));
  fill(c, 3);
  EXPECT(!wavetune_gemm(NULL, &fused, a, b, c, workspace, bias) &&
         isRight(&fused, c));
  free(workspace);
  return 0;
}
