// Calls matmul.mlir from one thread for each device on the command line, or
// with "retry" first, on each in turn.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "wavetune/RocmRuntime.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void matmul(float *a, float *b, float *c);
void mgpuSetDefaultDevice(int device);

static void *multiplyOn(void *device) {
  enum { Size = 16, Depth = 256, Repeats = 20 };
  float a[Size * Depth], b[Depth * Size], c[Size * Size] = {0};
  for (int i = 0; i < Size * Depth; ++i) {
    a[i] = (float)(i % 7);
    b[i] = (float)(i % 5);
  }
  mgpuSetDefaultDevice(atoi(device));
  for (int i = 0; i < Repeats; ++i)
    matmul(a, b, c);
  for (int i = 0; i < Size * Size; ++i)
    for (int k = 0; k < Depth; ++k)
      c[i] -= Repeats * a[i / Size * Depth + k] * b[k * Size + i % Size];
  int wrong = 0;
  for (int i = 0; i < Size * Size; ++i)
    wrong += c[i] != 0;
  const char *error = wavetuneRocmError();
  if (error)
    printf("failed: %s\n", error);
  else
    printf("%d wrong\n", wrong);
  return NULL;
}

int main(int argc, char **argv) {
  if (strcmp(argv[1], "retry") == 0) {
    for (int i = 2; i < argc; ++i) {
      multiplyOn(argv[i]);
      wavetuneRocmClearError();
    }
    return 0;
  }
  pthread_t threads[argc];
  for (int i = 1; i < argc; ++i)
    pthread_create(&threads[i], NULL, multiplyOn, argv[i]);
  for (int i = 1; i < argc; ++i)
    pthread_join(threads[i], NULL);
  return 0;
}
