// A region in another file reads its own stack, beside a helper that stores.
// warpfold-check: source parts/row_sum.cpp
#include "parts/check.h"

#pragma omp begin declare target
double rowSum(const double *x, int n);
void put(double *at, double value) { *at = value; }
#pragma omp end declare target

int main() {
  double x[70], out[4], total = 0;
  for (double &value : x)
    value = 1;
#pragma omp target teams distribute map(from : out) num_teams(2) reduction(+ : total)
  for (int row = 0; row < 4; row++) {
    const double sum = rowSum(x, 70);
    put(out + row, sum);
    total += sum;
  }
  CHECK(out[3], 140), CHECK(total, 560);
  return verdict();
}
