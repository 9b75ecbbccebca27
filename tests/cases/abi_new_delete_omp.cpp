// Sized, array and aligned new and delete, in OpenMP.
#include "parts/new_delete.h"
#include <cstdio>

int main(int argc, char **) {
  const int n = argc + 2, want = 64 * (2 * n + 2);
  int got = 0;
#pragma omp target teams distribute parallel for map(tofrom : got)
  for (int i = 0; i < 64; ++i) {
    const int destroyed = churn(n);
#pragma omp atomic
    got += destroyed;
  }
  std::printf("%s got %d, want %d\n", got == want ? "PASS" : "FAIL", got, want);
  return got != want;
}
