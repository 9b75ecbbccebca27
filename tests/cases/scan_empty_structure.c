// In C an empty structure has no size. A scan or a reduction over one still runs its loop.
#include "parts/check.h"

struct Nothing {};
#pragma omp declare reduction(none : struct Nothing : omp_out = omp_in)

int main(void) {
  enum { n = 300 };
  int before[n], after[n], sum = 0;
#pragma omp target map(from : before, after) map(sum)
  {
    struct Nothing nothing;
#pragma omp parallel for reduction(inscan, none : nothing)
    for (int i = 0; i < n; i++) {
      before[i] = i;
#pragma omp scan inclusive(nothing)
      after[i] = 2 * i;
    }
#pragma omp parallel for reduction(none : nothing) reduction(+ : sum)
    for (int i = 0; i < n; i++)
      sum += after[i] - before[i];
  }
  CHECK(sum, n * (n - 1) / 2);
  return verdict();
}
