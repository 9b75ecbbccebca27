// Each call of a recursive function that reduces has a variable of its own.
// warpfold-check: env LIBOMPTARGET_STACK_SIZE=16384
#include "parts/check.h"

long levels(const int *values, int n) {
  if (n == 0)
    return 0;
  long sum = 0;
#pragma omp parallel for reduction(+ : sum)
  for (int i = 0; i < n; i++)
    sum += values[i];
  const long rest = levels(values, n / 2);
  return sum + rest;
}

struct Weights {
  int of[3];
};

long weighted(Weights weights, int n) {
  if (n == 0)
    return 0;
  long sum = 0;
#pragma omp parallel for reduction(+ : sum)
  for (int i = 0; i < n; i++)
    sum += weights.of[i % 3];
  return weighted({{weights.of[1], weights.of[2], 7}}, n / 2) + sum + weights.of[0];
}

int main() {
  int values[40];
  for (int &value : values)
    value = 1;
  long alone, each[32];
#pragma omp target map(from : alone)
  alone = levels(values, 40);
  CHECK(alone, 78);

#pragma omp target parallel for num_threads(32)
  for (int i = 0; i < 32; i++)
    each[i] = levels(values, 40);
  CHECK(each[31], 78);

#pragma omp target teams distribute num_teams(2)
  for (int i = 0; i < 4; i++) {
    each[i] = weighted({{1, 2, i}}, 40);
    // A team of this size tempts the plugin to leave SPMD mode open.
#pragma omp parallel num_threads(8)
#pragma omp masked
    each[4 + i] = i;
  }
  CHECK(each[3], weighted({{1, 2, 3}}, 40));
  return verdict();
}
