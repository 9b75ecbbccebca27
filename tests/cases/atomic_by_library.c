// Atomic operations on types that no instruction covers, and calloc.
// warpfold-check: flags -latomic
#include "parts/check.h"
#include <stdlib.h>

int main(void) {
  float _Complex single = 0;
  double _Complex wide = 0, written = 0, read = 0;
#pragma omp target teams distribute parallel for map(single, wide) num_teams(3)
  for (int i = 0; i < 200; i++) {
#pragma omp atomic
    single += 1.0f;
#pragma omp atomic
    wide += __builtin_complex(1.0, -2.0);
  }
  CHECK(__real__ single, 200), CHECK(__real__ wide, 200), CHECK(__imag__ wide, -400);

  struct {
    int at[3];
  } box = {{1, 2, 3}}, other = {{4, 5, 6}};
  int zero = -1;
#pragma omp target map(wide, written, read, zero)
  {
#pragma omp atomic write
    written = wide;
#pragma omp atomic read
    read = written;
    __atomic_exchange(&box, &other, &other, __ATOMIC_SEQ_CST);
    int *volatile dirty = malloc(8 * sizeof(int));
    dirty[7] = 9;
    free(dirty);
    int *volatile clean = calloc(8, sizeof(int));
    zero = clean[7];
    free(clean);
  }
  CHECK(__imag__ read, -400), CHECK(box.at[2], 6), CHECK(other.at[2], 3), CHECK(zero, 0);
  return verdict();
}
