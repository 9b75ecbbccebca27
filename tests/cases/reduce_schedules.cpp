// Schedules whose chunks are handed out at run time.
#include "parts/check.h"
#include <initializer_list>
#include <omp.h>

int main() {
  constexpr int n = 1003;
  for (int threads : {1, 33, 128}) {
    long sum = 0, last = -1;
    int owner[n];
#pragma omp target teams distribute parallel for reduction(+ : sum) schedule(dynamic) num_teams(3) thread_limit(threads)
    for (int i = 0; i < n; i++)
      sum += i;
#pragma omp target teams distribute parallel for reduction(+ : sum) schedule(auto) num_teams(3) thread_limit(threads)
    for (unsigned i = 0; i < n; i++)
      sum += i;
#pragma omp target parallel num_threads(threads) map(sum, last) map(from : owner)
    {
#pragma omp for reduction(+ : sum) schedule(guided, 3) nowait
      for (long i = 0; i < n; i++)
        sum += i;
#pragma omp for reduction(+ : sum) schedule(monotonic : dynamic, 10) lastprivate(last)
      for (int i = 0; i < n; i++)
        sum += i, last = i, owner[i] = omp_get_thread_num();
    }
    // Generic mode.
#pragma omp target teams distribute reduction(+ : sum) num_teams(2) thread_limit(threads)
    for (int row = 0; row < 1; row++) {
#pragma omp parallel for reduction(+ : sum) schedule(dynamic, 500)
      for (int i = 0; i < n; i++)
        sum += i;
    }
    // A team of one.
#pragma omp target map(sum)
#pragma omp parallel for num_threads(1) reduction(+ : sum) schedule(dynamic, 2)
    for (int i = 0; i < n; i++)
      sum += i;
    CHECK(sum, 6 * (n * (n - 1) / 2));
    CHECK(last, n - 1);
    for (int i = 0; i < n; i++)
      CHECK(owner[i], owner[i - i % 10]);
  }
  return verdict();
}
