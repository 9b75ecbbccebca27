// A collapsed loop finds its indices just below 2^31 iterations, just above, and above 2^32.
// warpfold-check: needs-gpu billions of iterations
#include "parts/check.h"

static void marksDiagonal(int rows, int columns) {
  unsigned long sum = 0;
#pragma omp target teams distribute parallel for collapse(2) map(sum)
  for (int row = 0; row < rows; row++)
    for (int column = 0; column < columns; column++)
      if (row == column || column < 0 || column >= columns)
#pragma omp atomic
        sum += row;
  CHECK(sum, long(rows) * (rows - 1) / 2);
}

int main() {
  marksDiagonal(46339, 46341), marksDiagonal(46341, 46343), marksDiagonal(70001, 70003);

  int last = 0;
#pragma omp target teams distribute parallel for map(last)
  for (int i = 0; i < 2147483647 - 500000; i++)
    if (i == 2147483646 - 500000 || i < 0)
      last = i;
  CHECK(last, 2147483646 - 500000);
  return verdict();
}
