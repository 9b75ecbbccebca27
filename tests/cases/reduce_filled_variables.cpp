// A private copy with no initializer clause starts zeroed, also under -ftrivial-auto-var-init=pattern.
// warpfold-check: flags -ftrivial-auto-var-init=pattern
#include "parts/check.h"
struct Total {
  long value;
  int step;
  Total() : step(1) {}
};
#pragma omp declare reduction(+ : Total : omp_out.value += omp_in.value)
int main() {
  Total total;
  total.value = 0;
#pragma omp target teams distribute parallel for reduction(+ : total)
  for (int i = 0; i < 1000; i++)
    total.value += total.step;
  CHECK(total.value, 1000);
  return verdict();
}
