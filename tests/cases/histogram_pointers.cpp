// An update becomes an atomic one only if it is certain to reach the shared array, and that array is not on a stack.
#include "parts/check.h"

inline void bump(int *bins, int at) { bins[at]++; }

int main() {
  enum { n = 3200 };
  int bins[16] = {}, odd = 0;
#pragma omp target teams distribute parallel for reduction(+ : bins, odd)
  for (int i = 0; i < n; i++) {
    int scratch[16] = {};
    (i % 2 ? scratch : bins)[i % 16]++;
    odd += scratch[i % 16];
  }
  CHECK(bins[4], n / 16);
  CHECK(odd, n / 2);

#pragma omp target teams distribute parallel for reduction(+ : bins, odd)
  for (int i = 0; i < n; i++) {
    int &cell = i % 2 ? odd : bins[i % 16];
    cell += 1;
  }
#pragma omp target teams distribute parallel for reduction(+ : bins)
  for (int i = 0; i < n; i++)
    bump(bins, i % 16);
  CHECK(bins[4], 3 * n / 16);
  CHECK(odd, n);

  // The original is the kernel's own copy, and the host's stays as it is.
#pragma omp target firstprivate(bins)
#pragma omp teams distribute parallel for reduction(+ : bins)
  for (int i = 0; i < n; i++)
    bins[i % 16]++;
  CHECK(bins[4], 3 * n / 16);
  return verdict();
}
