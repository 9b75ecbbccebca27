// Sections so long that few private copies fit in memory at once.
#include "parts/check.h"
#include <stdlib.h>

static double fixed[100000];

static void histogram(int n, int trips) {
  int *bins = calloc(n, sizeof *bins);
#pragma omp target teams distribute parallel for map(bins[ : n]) reduction(+ : bins[ : n])
  for (int i = 0; i < trips; i++)
    bins[n - 1 - i * 7L % n]++;
  long total = 0;
  for (int i = 0; i < n; i++)
    total += bins[i];
  CHECK(total, trips);
  CHECK(bins[n - 1], (trips + n - 1) / n);
  free(bins);
}

int main(int argc, char **argv) {
  histogram(4096 * argc, 20000);
  histogram(4097 * argc, 20000);
  histogram(3000000 * argc, 20000);

  const int n = 1500000 * argc;
  double *sums = calloc(n, sizeof *sums);
#pragma omp target teams distribute parallel for map(sums[ : n]) reduction(+ : sums[ : n]) thread_limit(36)
  for (int i = 0; i < 3000; i++)
    sums[n - 1 - i % 3 * 700000] += 0.5;
  CHECK(sums[n - 1], 500);
  CHECK(sums[n - 1400001], 500);

#ifdef __OPTIMIZE__
  // Every team has work here, so they take turns. One thread folds for each, which takes a minute if unoptimised.
#pragma omp target teams distribute map(sums[ : n]) reduction(max : sums[ : n]) dist_schedule(static, 1) num_teams(25)
  for (int i = 0; i < 25; i++)
    sums[i] = i + 1;
  CHECK(sums[0] + sums[24], 26);
#endif

#pragma omp target teams distribute parallel for map(fixed) reduction(+ : fixed) thread_limit(32)
  for (int i = 0; i < 3000; i++)
    fixed[99999 - i % 2] += 1;
  CHECK(fixed[99999], 1500);
  free(sums);
  return verdict();
}
