// Loops find their indices just below 2^31 iterations, just above, and above 2^32.
// warpfold-check: needs-gpu billions of iterations
#include "parts/check.h"
#include <omp.h>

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

  // These end near the largest count, and beyond what a 32-bit division covers.
  unsigned high = 0;
#pragma omp target teams distribute parallel for map(high)
  for (unsigned i = 0; i < 4294967295u; i++)
    if (i >= 4294967290u)
#pragma omp atomic
      high += i % 8;
  CHECK(high, 2 + 3 + 4 + 5 + 6);
  long marks = 0;
#pragma omp target teams distribute parallel for schedule(static) map(marks)
  for (long i = 0; i < 20'000'000'001; i++)
    if (i % 1'000'000'000 == 0)
#pragma omp atomic
      marks += 1 + omp_get_thread_num() / 1024;
  CHECK(marks, 21);
  return verdict();
}
