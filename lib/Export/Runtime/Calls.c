// What every exported call does: find the function, check the arguments, and
// keep the message.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Tables.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

static _Thread_local char message[640];

SHARED const char *wavetune1LastError(void) { return message; }

SHARED int wavetune1Fail(int status, const char *subject, const char *format,
                         ...) {
  int used = snprintf(message, sizeof(message), "%.200s: ", subject);
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(message + used, sizeof(message) - used, format, arguments);
  va_end(arguments);
  return status;
}

SHARED int wavetune1CheckKernel(const Library *library,
                                const Function *function, int64_t index) {
  if (function->kernels[index].code)
    return WAVETUNE_OK;
  return wavetune1Fail(
      WAVETUNE_NOT_HERE, function->name,
      "not here: the export has no kernel of this problem for %s",
      library->targets[index].name);
}

static int checkPointer(const Function *function, const char *name,
                        const void *pointer) {
  if (!pointer)
    return wavetune1Fail(WAVETUNE_NULL_POINTER, function->name, "%s is null",
                         name);
  if ((uintptr_t)pointer & (function->alignment - 1))
    return wavetune1Fail(
        WAVETUNE_MISALIGNED, function->name,
        "%s (%p) is misaligned: it must be a multiple of %d bytes", name,
        pointer, (int)function->alignment);
  return WAVETUNE_OK;
}

SHARED int wavetune1Call(const Library *library, const Function *function,
                         void *stream, const void *a, const void *b, void *c,
                         void *workspace, const void *bias) {
  if (function->workspaceBytes && !workspace)
    return wavetune1Fail(WAVETUNE_NO_WORKSPACE, function->name,
                         "the workspace is null: pass one of %lld bytes",
                         (long long)function->workspaceBytes);
  if (bias && !hasBias(function))
    return wavetune1Fail(WAVETUNE_UNUSED_BIAS, function->name,
                         "a bias was given, but the problem has none: set its "
                         "field 'bias', or pass null");

  static const char *const names[MaxPointers] = {"a", "b", "c", "the workspace",
                                                 "the bias"};
  const void *pointers[MaxPointers] = {a, b, c, workspace, bias};
  int used[MaxPointers] = {1, 1, 1, function->workspaceBytes != 0,
                           hasBias(function)};
  for (int i = 0; i < MaxPointers; ++i) {
    int status =
        used[i] ? checkPointer(function, names[i], pointers[i]) : WAVETUNE_OK;
    if (status != WAVETUNE_OK)
      return status;
  }
  return library->start(library, function, stream, pointers);
}

static int compareKeys(const void *key, const void *function) {
  const int64_t *left = key, *right = ((const Function *)function)->key;
  for (int i = 0; i < KeySize; ++i)
    if (left[i] != right[i])
      return left[i] < right[i] ? -1 : 1;
  return 0;
}

SHARED int wavetune1Dispatch(const Library *library, const char *name,
                             void *stream, const wavetune_problem *p,
                             const void *a, const void *b, void *c,
                             void *workspace, const void *bias) {
  if (!p)
    return wavetune1Fail(WAVETUNE_NULL_POINTER, name, "the problem is null");
  int64_t key[KeySize] = {
      p->batch,  p->m,         p->n,         p->k,         p->a_type,
      p->b_type, p->c_type,    !!p->trans_a, !!p->trans_b, !!p->accumulate,
      !!p->bias, p->activation};
  const Function *function =
      bsearch(key, library->functions, library->functionCount, sizeof(Function),
              compareKeys);
  if (!function)
    return wavetune1Fail(
        WAVETUNE_NOT_HERE, name,
        "not here: no exported problem has batch %lld, m %lld, n %lld and k "
        "%lld with these types, transposes and epilogue",
        (long long)p->batch, (long long)p->m, (long long)p->n, (long long)p->k);
  return wavetune1Call(library, function, stream, a, b, c, workspace, bias);
}
