// The kernel that live_search.py tunes: a blur of two passes, in blocks.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef BLOCK_X
#define BLOCK_X 32
#define BLOCK_Y 4
#define ROWS 1
#define VECTORS 1
#define LANES 1
#define PADDING 0
#endif

// Headers would take longer to compile than the kernel.
int printf(const char *, ...);

enum { Width = 1024, Height = 256, Taps = 9, Pitch = BLOCK_X + PADDING };
typedef float Vector __attribute__((vector_size(4 * LANES), aligned(4)));

static float image[Height + Taps + 8][Width + Taps], blurred[Height][Width];
static float across[BLOCK_Y + Taps + 8][Pitch], weights[Taps];

/// Sums ROWS by VECTORS vectors, whose taps are `step` apart.
static inline __attribute__((always_inline)) void
sumTile(const float *from, long fromPitch, long step, float *to, long toPitch) {
  Vector sums[ROWS * VECTORS] = {0};
  for (int tap = 0; tap < Taps; ++tap, from += step)
#pragma GCC unroll 16
    for (long i = 0; i < (long)ROWS * VECTORS; ++i)
      sums[i] +=
          weights[tap] *
          *(const Vector *)&from[i / VECTORS * fromPitch + i % VECTORS * LANES];
#pragma GCC unroll 16
  for (long i = 0; i < (long)ROWS * VECTORS; ++i)
    *(Vector *)&to[i / VECTORS * toPitch + i % VECTORS * LANES] = sums[i];
}

static __attribute__((noinline)) void blur(void) {
  for (int top = 0; top < Height; top += BLOCK_Y) {
    for (int left = 0; left < Width; left += BLOCK_X) {
      for (int y = 0; y < BLOCK_Y + Taps - 1; y += ROWS)
        for (int x = 0; x < BLOCK_X; x += VECTORS * LANES)
          sumTile(&image[top + y][left + x], Width + Taps, 1, &across[y][x],
                  Pitch);
      for (int y = 0; y < BLOCK_Y; y += ROWS)
        for (int x = 0; x < BLOCK_X; x += VECTORS * LANES)
          sumTile(&across[y][x], Pitch, Pitch, &blurred[top + y][left + x],
                  Width);
    }
  }
}

/// Prints the ticks of the fastest pass, and fails if the result is wrong.
int main(void) {
  for (int y = 0; y < Height + Taps; ++y)
    for (int x = 0; x < Width + Taps; ++x)
      image[y][x] = (float)(x + y);
  for (int tap = 0; tap < Taps; ++tap)
    weights[tap] = 1;
  unsigned long long least = ~0ULL;
  for (int round = 0; round < 12; ++round) {
    unsigned long long start = __builtin_ia32_rdtsc();
    blur();
    unsigned long long ticks = __builtin_ia32_rdtsc() - start;
    least = ticks < least ? ticks : least;
  }
  printf("ticks %llu\n", least);
  for (int y = 0; y < Height; ++y)
    for (int x = y % 7; x < Width; x += 7)
      if (blurred[y][x] != (float)(Taps * Taps * (x + y + Taps - 1)))
        return 1;
  return 0;
}
