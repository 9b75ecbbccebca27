// With -fopenmp-cuda-mode clang keeps every variable on the stack, and forgets the copies of `lastprivate`.
// warpfold-check: flags -fopenmp-cuda-mode
// warpfold-check: env LIBOMPTARGET_STACK_SIZE=16384
#include "parts/check.h"

#include <omp.h>

struct Pair {
  int low = -1, high = -1;
};

long triangles(int n, int *threads) {
  long sum = 0;
#pragma omp parallel for reduction(+ : sum) num_threads(33)
  for (int i = 0; i < n; i++)
    sum += i, threads[i] = omp_get_num_threads();
  return sum + (n > 0 ? triangles(n - 1, threads) : 0);
}

int main() {
  int last = -1, i = -1, row[5];
  Pair pair;
  long sum = 0;
#pragma omp target teams distribute parallel for reduction(+ : sum) lastprivate(last, pair, row, i) num_teams(3)       \
    thread_limit(64)
  for (i = 0; i < 1000; i++) {
    last = 2 * i, pair = {i, 3 * i}, row[4] = i + 1;
    sum += last + pair.high + row[4];
  }
  CHECK(sum, 6 * 499500 + 1000);
  CHECK(last, 1998), CHECK(pair.high, 2997), CHECK(row[4], 1000), CHECK(i, 1000);

  sum = 0;
#pragma omp target parallel for reduction(+ : sum) lastprivate(last) num_threads(64)
  for (int k = 0; k < 64; k++)
    sum += last = k;
  CHECK(sum, 2016), CHECK(last, 63);

  int threads[8];
#pragma omp target map(from : sum, threads)
  sum = triangles(8, threads);
  CHECK(sum, 84);
  return verdict();
}
