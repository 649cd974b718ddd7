// Goes before the stand-in runtime. With WAIT_MS, waiting for an event takes
// that long. With STUCK, every span of time reads the same.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdlib.h>
#include <unistd.h>

int hipEventSynchronize(void *event) {
  int (*next)(void *) = dlsym(RTLD_NEXT, __func__);
  if (getenv("WAIT_MS"))
    usleep(1000 * atoi(getenv("WAIT_MS")));
  return next(event);
}

int hipEventElapsedTime(float *milliseconds, void *start, void *stop) {
  int (*next)(float *, void *, void *) = dlsym(RTLD_NEXT, __func__);
  int status = next(milliseconds, start, stop);
  if (getenv("STUCK"))
    *milliseconds = 3;
  return status;
}
