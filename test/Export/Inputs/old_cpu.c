// Linked into a program, this makes the CPU seem to have nothing but SSE2.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

struct {
  unsigned vendor, type, subtype, features;
} __cpu_model = {1, 0, 0, 0x1f};

int __cpu_indicator_init(void) { return 0; }
