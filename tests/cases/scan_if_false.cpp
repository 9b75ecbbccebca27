// Short rows are scanned by one thread, through an `if` clause.
#include "parts/check.h"
enum { rows = 4, most = 16 };
int out[rows * most], totals[rows];
int main(int argc, char **) {
  const int n = 10;
#pragma omp target teams distribute map(out, totals)
  for (int row = 0; row < rows; row++) {
    int sum = 0;
#pragma omp parallel for reduction(inscan, + : sum) if (argc > 5)
    for (int i = 0; i < n; i++) {
      sum += 1;
#pragma omp scan inclusive(sum)
      out[row * most + i] = sum;
    }
    totals[row] = sum;
  }
  for (int row = 0; row < rows; row++) {
    CHECK(totals[row], n);
    for (int i = 0; i < n; i++)
      CHECK(out[row * most + i], i + 1);
  }
  return verdict();
}
