// A directive inside the one that reduces a declare target variable uses the private copy.
#include "parts/check.h"
#include "parts/device_total.h"

#pragma omp declare target
long bins[8];
#pragma omp end declare target

int main() {
#pragma omp target teams num_teams(3) reduction(+ : total)
#pragma omp distribute
  for (int i = 0; i < 400; i++)
    total += i;
  CHECK(taken(), 79801);

#pragma omp target parallel num_threads(32) reduction(+ : total)
#pragma omp for schedule(dynamic)
  for (int i = 0; i < 400; i++)
    total += i;
  CHECK(taken(), 79801);

#pragma omp target parallel num_threads(32) map(total)
#pragma omp for reduction(+ : total)
  for (int i = 0; i < 400; i++)
    total += i;
  CHECK(taken(), 79801);

#pragma omp target teams num_teams(1)
#pragma omp parallel for reduction(+ : total)
  for (int i = 0; i < 400; i++)
    total += i;
  CHECK(taken(), 79801);

#pragma omp target teams num_teams(2) thread_limit(32) reduction(+ : total)
#pragma omp parallel for
  for (int i = 0; i < 400; i++)
#pragma omp atomic
    total += i;
  CHECK(taken(), 2 * 79800 + 1);

#pragma omp target map(total)
#pragma omp simd reduction(+ : total)
  for (int i = 0; i < 400; i++)
#pragma omp ordered simd
    total += i;
  CHECK(taken(), 79801);

#pragma omp target
#pragma omp parallel for num_threads(32) reduction(+ : bins[1 : 4])
  for (int i = 0; i < 400; i++)
    bins[1 + i % 4]++;
#pragma omp target parallel num_threads(32)
#pragma omp for reduction(+ : bins[2 : 4])
  for (int i = 0; i < 400; i++)
    bins[2 + i % 4] += 2;
#pragma omp target update from(bins)
  CHECK(bins[1], 100);
  CHECK(bins[4], 300);
  CHECK(bins[5], 200);
  return verdict();
}
