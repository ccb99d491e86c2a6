// peak prints the GFLOP/s of a loop of nothing but multiply-adds, on the widest vectors that it was compiled for.
#include <stdio.h>
#include <time.h>

#ifdef __AVX512F__
enum { lanes = 16 };
#elif defined __AVX__
enum { lanes = 8 };
#else
enum { lanes = 4 };
#endif
enum { chains = 12, rounds = 200000000 };
typedef float vector __attribute__((vector_size(4 * lanes)));
volatile vector sink;

int main(void) {
  vector sums[chains], keep = sink + 0.5f, add = sink + 0.3f;
  for (int c = 0; c < chains; c++) sums[c] = add * (float)c;
  struct timespec start, end;
  clock_gettime(CLOCK_MONOTONIC, &start);
  for (int r = 0; r < rounds; r++) {
#pragma GCC unroll 12
    for (int c = 0; c < chains; c++) sums[c] = sums[c] * keep + add;
  }
  for (int c = 0; c < chains; c++) sink = sums[c];
  clock_gettime(CLOCK_MONOTONIC, &end);
  printf("%f\n", 2.0 * lanes * chains * rounds / ((end.tv_sec - start.tv_sec) * 1e9 + (end.tv_nsec - start.tv_nsec)));
  return 0;
}
