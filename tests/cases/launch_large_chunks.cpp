// A chunk size times the number of teams or threads may be more than an int holds.
// warpfold-check: env WARPFOLD_EMULATOR_SMS=132
#include "parts/check.h"
#include <initializer_list>

template <class Counter> void each_once(Counter chunk) {
  int counts[1000] = {};
  Counter last = 0;
#pragma omp target teams distribute parallel for schedule(static, 1 << 24) map(counts)
  for (Counter i = 0; i < 1000; i++)
    counts[i]++;
#pragma omp target parallel for schedule(static, chunk) num_threads(128) lastprivate(last) map(counts, last)
  for (Counter i = 0; i < 1000; i++)
    counts[last = i]++;
  CHECK(last, 999);
#pragma omp target teams distribute parallel for dist_schedule(static, chunk) num_teams(8) lastprivate(last)           \
    map(counts, last)
  for (Counter i = 0; i < 900; i++)
    counts[last = i]++;
  CHECK(last, 899);
#pragma omp target parallel for schedule(simd : static, 1 << 24) num_threads(128) lastprivate(last) map(counts, last)
  for (Counter i = 0; i < 1000; i++)
    counts[last = i]++;
  CHECK(last, 999);
  int total = 0;
#pragma omp target teams distribute dist_schedule(static, chunk) num_teams(8) reduction(+ : total)
  for (Counter i = 0; i < 1000; i++)
    total += counts[i] == 3 + (i < 900);
  CHECK(total, 1000);
}

int main() {
  for (const int chunk : {7, 1 << 25, 3 << 27, 0x7fffffff})
    each_once<int>(chunk), each_once<unsigned>(chunk);
  each_once<unsigned>(-1), each_once<long>(-1ul / 2), each_once<long>(7);

  const int rows = 30000;
  long sum = 0;
#pragma omp target teams distribute dist_schedule(static, 500000) reduction(+ : sum)
  for (int row = 0; row < rows; row++)
    if (row % 10000 == 0) {
#pragma omp parallel for reduction(+ : sum)
      for (int i = 0; i < 10; i++)
        sum += i;
    }
  CHECK(sum, 135);
  return verdict();
}
