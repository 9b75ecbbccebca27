// A nested region that the runtime starts changes its caller's variable, also when it is the file's only one.
#include "parts/check.h"
#include <omp.h>

int main() {
  long result = 0;
#pragma omp target parallel for map(result)
  for (int row = 0; row < 1; row++) {
    long sum = 0;
#pragma omp parallel for reduction(+ : sum)
    for (int j = 0; j < 3; j++)
      sum += row + j + omp_get_level();
    result = sum;
  }
  CHECK(result, 9);
  return verdict();
}
