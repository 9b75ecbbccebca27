// Loops whose count reaches the limits of 32 bits.
// warpfold-check: needs-gpu billions of iterations
// warpfold-check: levels "-O3"
#include "parts/check.h"
#include <climits>
#include <initializer_list>

// Wraps around, so every iteration counts in the last bits.
static unsigned long triangle(unsigned long n) { return n % 2 ? n * ((n - 1) / 2) : n / 2 * (n - 1); }

int main() {
  for (int n : {INT_MAX, INT_MAX - 1, INT_MAX - 1000}) {
    unsigned long sum = 0;
#pragma omp target teams distribute parallel for reduction(+ : sum)
    for (int i = 0; i < n; i++)
      sum += i;
    CHECK(sum - triangle(n), 0);
  }

  const long extents[][2] = {{46341, 46341}, {70001, 65537}, {3, 1L << 31}, {2, (1L << 32) + 5}, {(1L << 32) + 5, 1}};
  for (const auto &extent : extents) {
    const long rows = extent[0], columns = extent[1];
    unsigned long ofRows = 0, ofColumns = 0;
#pragma omp target teams distribute parallel for collapse(2) reduction(+ : ofRows, ofColumns)
    for (long row = 0; row < rows; row++)
      for (long column = 0; column < columns; column++)
        ofRows += row, ofColumns += column;
    CHECK(ofRows - triangle(rows) * columns, 0);
    CHECK(ofColumns - triangle(columns) * rows, 0);
  }
  return verdict();
}
