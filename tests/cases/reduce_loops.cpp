// The tuned loop runs every iteration once, and explicit schedules and other clauses keep their meaning.
#include "parts/check.h"
#include <climits>
#include <initializer_list>
#include <omp.h>

template <class I> void counts(I from, I to, I step, int threads = 64) {
  long trips = 0, want = 0;
  unsigned long mixed = 0, wantMixed = 0;
#pragma omp target teams distribute parallel for reduction(+ : trips, mixed) num_teams(3) thread_limit(threads)
  for (I i = from; i < to; i += step)
    trips++, mixed += static_cast<unsigned long>(i) % 1009;
  for (I i = from; i < to; i += step)
    want++, wantMixed += static_cast<unsigned long>(i) % 1009;
  CHECK(trips, want);
  CHECK(mixed, wantMixed);
}

int main() {
  // Around one batch of 3 or 8 for each of 120 threads, and around one tile for 192.
  for (int n : {0, 1, 240, 241, 839, 840, 841, 959, 960, 961, 2500})
    counts<int>(0, n, 1, 40);
  for (int n : {1535, 1536, 1537, 3071, 3072, 4000})
    counts<int>(0, n, 1);
  counts<int>(INT_MAX - 3000, INT_MAX, 1);
  counts<unsigned>(UINT_MAX - 3000, UINT_MAX, 3);
  counts<long>(LONG_MIN, LONG_MIN + 9000, 7);
  counts<unsigned long>(ULONG_MAX - 3000, ULONG_MAX, 1);
  counts<short>(-2000, 2000, 1);

  const int n = 4000;
  long total = 0;
#pragma omp target teams distribute parallel for collapse(2) reduction(+ : total) num_teams(2)
  for (int i = 99; i >= 0; i--)
    for (int j = 0; j < 40; j++) {
      if (j % 2)
        continue;
      total += i;
    }
  CHECK(total, 4950 * 20);

  int misplaced = 0, last = -1, seed = 5;
#pragma omp target teams distribute parallel for reduction(+ : misplaced) num_teams(3) thread_limit(32)
  for (int i = 0; i < n; i++) {
    const int threads = omp_get_num_threads();
    misplaced += omp_get_thread_num() != i % threads || omp_get_team_num() != i / threads % omp_get_num_teams();
  }
#pragma omp target teams distribute parallel for reduction(+ : misplaced) num_teams(3) dist_schedule(static, 100)
  for (int i = 0; i < n; i++)
    misplaced += omp_get_team_num() != i / 100 % omp_get_num_teams();
#pragma omp target parallel for reduction(+ : misplaced) schedule(static, 5) map(misplaced)
  for (int i = 0; i < n; i++)
    misplaced += omp_get_thread_num() != i / 5 % omp_get_num_threads();
  CHECK(misplaced, 0);

  total = 0;
#pragma omp target teams distribute parallel for reduction(+ : total) firstprivate(seed) num_teams(3) num_threads(50)
  for (int i = 0; i < n; i++)
    total += seed;
#pragma omp target teams distribute parallel for reduction(+ : total) lastprivate(last) map(last) num_teams(3)
  for (int i = 0; i < n; i++)
    total++, last = i;
#pragma omp target teams distribute parallel for reduction(+ : total) if (parallel : seed < 0) num_teams(3)            \
    thread_limit(8)
  for (int i = 0; i < n; i++)
    total++;
  CHECK(total, 7 * n);
  CHECK(last, n - 1);

  // Rounding depends on the order of combining, which must not depend on timing.
  float first = 0;
  for (int run = 0; run < 4; run++) {
    float sum = 0;
#pragma omp target teams distribute parallel for reduction(+ : sum) num_teams(2100) thread_limit(33)
    for (int i = 0; i < 50000; i++)
      sum += (i % 2 ? 1e4f : -1e4f) / (1 + i % 977);
    first = run ? first : sum;
    CHECK(sum, first);
  }
  return verdict();
}
