// A chunk size times the number of teams must stay within an int, as it does with libomptarget's own number.
// warpfold-check: env WARPFOLD_EMULATOR_SMS=132
#include "parts/check.h"

int main() {
  const int rows = 30000;
  long sum = 0;
#pragma omp target teams distribute dist_schedule(static, 500000) reduction(+ : sum)
  for (int row = 0; row < rows; row++)
    if (row % 10000 == 0) {
#pragma omp parallel for reduction(+ : sum)
      for (int i = 0; i < 10; i++)
        sum += i;
    }
  CHECK(sum, 135);
  return verdict();
}
