// Checks each problem three times on `argv[1]` threads, which take the GPUs in
// turn.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "gemms.h"

#include <hip/hip_runtime_api.h>
#include <pthread.h>

static float *upload(int seed) {
  float values[Count];
  void *memory;
  fill(values, seed);
  EXPECT(!hipMalloc(&memory, sizeof(values)));
  EXPECT(!hipMemcpy(memory, values, sizeof(values), hipMemcpyHostToDevice));
  return memory;
}

static void check(const wavetune_problem *problem, hipStream_t stream,
                  const float *c) {
  float values[Count];
  EXPECT(!hipStreamSynchronize(stream));
  EXPECT(!hipMemcpy(values, c, sizeof(values), hipMemcpyDeviceToHost));
  EXPECT(isRight(problem, values));
}

static void *work(void *index) {
  int count;
  hipStream_t stream;
  void *workspace = NULL;
  EXPECT(!hipGetDeviceCount(&count) && !hipSetDevice((intptr_t)index % count));
  EXPECT(!hipStreamCreate(&stream));
  if (wavetune_gemm_workspace_size())
    EXPECT(!hipMalloc(&workspace, wavetune_gemm_workspace_size()));
  float *a = upload(1), *b = upload(2), *c = upload(3), *bias = upload(4);
  for (int i = 0; i < 3; ++i)
    EXPECT(!PLAIN(stream, a, b, c, workspace));
  check(&plain, stream, c);
  for (int i = 0; i < 3; ++i) {
    c = upload(3);
    EXPECT(!wavetune_gemm(stream, &fused, a, b, c, workspace, bias));
    check(&fused, stream, c);
  }
  if (count > 1) {
    EXPECT(!hipSetDevice(((intptr_t)index + 1) % count));
    EXPECT(PLAIN(stream, a, b, c, workspace) == WAVETUNE_WRONG_DEVICE);
  }
  return NULL;
}

int main(int argc, char **argv) {
  pthread_t threads[16];
  int count = argc > 1 ? atoi(argv[1]) : 1;
  for (intptr_t i = 0; i < count; ++i)
    EXPECT(!pthread_create(&threads[i], NULL, work, (void *)i));
  for (int i = 0; i < count; ++i)
    pthread_join(threads[i], NULL);
  return 0;
}
