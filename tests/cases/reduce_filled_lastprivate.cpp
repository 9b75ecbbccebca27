// lastprivate beside a reduction, built with -ftrivial-auto-var-init=zero.
// warpfold-check: flags -ftrivial-auto-var-init=zero
#include "parts/check.h"
int main() {
  long sum = 0, last = 0;
#pragma omp target teams distribute parallel for reduction(+ : sum) lastprivate(last) map(last)
  for (int i = 0; i < 400; i++)
    sum++, last = i;
  CHECK(sum, 400), CHECK(last, 399);
  return verdict();
}
