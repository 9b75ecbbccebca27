// Ordered atomics, alloca and conversions of 128-bit integers compile in OpenMP.
#include "parts/back_end.h"
#include "parts/check.h"

int main(int one, char **) {
  int flags[40], wrong[40];
#pragma omp target teams distribute parallel for map(from : flags, wrong)
  for (int i = 0; i < 40; i++)
    wrong[i] = wrongInBackEnd(flags + i, one);
  CHECK(wrong[0], 0), CHECK(wrong[39], 0), CHECK(flags[39], 6);
  return verdict();
}
