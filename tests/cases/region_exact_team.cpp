// A region gets the threads that it asks for only once OpenMPOpt has made its kernel an SPMD one.
// warpfold-check: levels "-O1" "-O3" "-O3 -foffload-lto"
#include "parts/check.h"
#include <omp.h>

constexpr int rows = 4, threads = 8;

void put(double *at, double value) { *at = value; }

struct Scale {
  double by;
  Scale(double by) : by(by) {}
};
// The constructor fills both a variable that the region reads, and one that stays on the stack.
static void mark(double *x, const Scale &scale) {
#pragma omp parallel num_threads(threads)
  x[omp_get_thread_num()] = scale.by;
}

int main() {
  double x[rows][threads + 1] = {}, y[rows][threads] = {}, z[rows][threads] = {}, sum = 0;
#pragma omp target teams distribute num_teams(2) reduction(+ : sum)
  for (int row = 0; row < rows; row++) {
#pragma omp parallel num_threads(threads)
    x[row][omp_get_thread_num()] = 1;
    put(&x[row][threads], 1);
    for (int i = 0; i <= threads; i++)
      sum += x[row][i];
  }
  CHECK(sum, rows * (threads + 1));

  sum = 0;
#pragma omp target teams distribute num_teams(2) reduction(+ : sum)
  for (int row = 0; row < rows; row++) {
    int count = 0;
#pragma omp parallel num_threads(threads) if (row % 2) reduction(+ : count)
    y[row][omp_get_thread_num()] += ++count;
    for (int i = 0; i < threads; i++)
      sum += y[row][i] + count;
  }
  CHECK(sum, rows / 2 * (threads + 1) * (threads + 1));

  sum = 0;
#pragma omp target teams distribute num_teams(2) reduction(+ : sum)
  for (int row = 0; row < rows; row++) {
    const Scale rounds(2);
    for (int round = 0; round < rounds.by; round++)
      mark(z[row], Scale(round + row));
    for (int i = 0; i < threads; i++)
      sum += z[row][i];
  }
  CHECK(sum, 10 * threads);
  return verdict();
}
