// A region, a task or `ordered simd` inside the construct that reduces a global variable uses its private copy.
#include "parts/check.h"
#include "parts/device_total.h"

#pragma omp begin declare target
long bins[4];

void countNested(int n) {
#pragma omp parallel for reduction(+ : bins)
  for (int i = 0; i < n; i++) {
#pragma omp parallel
#pragma omp masked
    bins[i % 4] += i;
#pragma omp parallel for reduction(+ : bins[0 : 2])
    for (int k = 0; k < 2; k++)
      bins[k]++;
  }
}
#pragma omp end declare target

int main() {
#pragma omp target teams distribute parallel for num_teams(3) thread_limit(32) reduction(+ : total)
  for (int i = 0; i < 400; i++)
#pragma omp parallel
#pragma omp masked
    total += i;
  CHECK(taken(), 79801);

#pragma omp target teams distribute num_teams(3) thread_limit(32) reduction(+ : total)
  for (int i = 0; i < 400; i++)
#pragma omp parallel
#pragma omp single
    total += i;
  CHECK(taken(), 79801);

#pragma omp target teams distribute num_teams(3) reduction(+ : total)
  for (int i = 0; i < 400; i++) {
#pragma omp task shared(total)
    total += i;
#pragma omp taskwait
  }
  CHECK(taken(), 79801);

#pragma omp target parallel num_threads(32) reduction(+ : total)
#pragma omp simd
  for (int i = 0; i < 400; i++)
#pragma omp ordered simd
    total += i;
  CHECK(taken(), 32 * 79800 + 1);

#pragma omp target teams distribute parallel for num_teams(3) thread_limit(32) reduction(+ : total)
  for (int i = 0; i < 400; i++)
    [&] { total += i; }();
  CHECK(taken(), 79801);

  // With no `map`, clang would pass the host's value.
  total = -5;
  int step = 2;
#pragma omp target
#pragma omp simd reduction(+ : total)
  for (int i = 0; i < 400; i++)
    total += step * i;
  CHECK(taken(), 2 * 79800 + 1);

  total = -5;
#pragma omp target parallel num_threads(32)
#pragma omp for reduction(+ : total)
  for (int i = 0; i < 400; i++)
    total += step * i;
  CHECK(taken(), 2 * 79800 + 1);

  total = -5;
#pragma omp target
#pragma omp parallel num_threads(32)
#pragma omp for reduction(+ : total)
  for (int i = 0; i < 400; i++)
    total += step * i;
  CHECK(taken(), 2 * 79800 + 1);

#pragma omp target
  countNested(100);
#pragma omp target update from(bins)
  CHECK(bins[0], 1300), CHECK(bins[1], 1325), CHECK(bins[3], 1275);
  return verdict();
}
