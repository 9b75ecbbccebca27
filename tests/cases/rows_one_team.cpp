// In a league of one team, a row finds what the rows before it have left.
// warpfold-check: env OMP_NUM_TEAMS=1
#include "parts/check.h"

constexpr int rows = 200;

int main() {
  long sums[rows + 1] = {7};
  volatile int opaque = 5;
  const int length = opaque;
#pragma omp target teams map(sums)
  {
    const long first = sums[0];
#pragma omp distribute
    for (int row = 0; row < rows; row++) {
      long running = sums[row] - first;
#pragma omp parallel for reduction(+ : running)
      for (int at = 0; at < length; at++)
        running += sums[row] % 3 + at;
      sums[row] = 0;
      sums[row + 1] = running + first;
    }
  }
  long wanted = 7;
  for (int row = 0; row < rows; row++)
    wanted += wanted % 3 * length + 10;
  CHECK(sums[rows], wanted);
  return verdict();
}
