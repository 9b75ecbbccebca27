// One thread runs a region whose if clause is false, however the construct is spelt.
#include "parts/check.h"
#include <omp.h>

void run(int forks) {
  const int n = 1000;
  long sum = 0, visits = 0;
  int active = -1, last = -1;
#pragma omp target map(sum, visits, active, last)
#pragma omp parallel for if (forks) reduction(+ : sum) reduction(max : active) lastprivate(last)
  for (int i = 0; i < n; i++) {
    sum += last = i, active = omp_in_parallel();
#pragma omp atomic
    visits++;
  }
  CHECK(sum, n * (n - 1) / 2);
  CHECK(visits, n);
  CHECK(active, forks);
  CHECK(last, n - 1);

  sum = visits = 0;
#pragma omp target teams map(sum, visits) reduction(+ : sum) num_teams(3) thread_limit(64)
#pragma omp distribute parallel for if (forks) reduction(+ : sum)
  for (int i = 0; i < n; i++) {
    sum += i;
#pragma omp atomic
    visits++;
  }
  CHECK(sum, n * (n - 1) / 2);
  CHECK(visits, n);

  // The teams differ, and their threads update the team's own copy.
  sum = 0;
#pragma omp target teams reduction(+ : sum) num_teams(3) thread_limit(64)
#pragma omp parallel if (omp_get_team_num() == forks)
  {
#pragma omp barrier
#pragma omp for schedule(dynamic, 7)
    for (int i = 0; i < n; i++)
#pragma omp atomic
      sum++;
  }
  CHECK(sum, 3 * n);

  double bins[3] = {};
  const int length = 2 + forks;
#pragma omp target teams map(bins) reduction(+ : bins[ : length]) num_teams(3) thread_limit(64)
#pragma omp distribute parallel for if (forks) reduction(+ : bins[ : length])
  for (int i = 0; i < n; i++)
    bins[i % 2]++;
  CHECK(bins[1], n / 2);

  int prefix[n], running = 1;
#pragma omp target map(prefix, running)
#pragma omp parallel for if (forks) reduction(inscan, + : running)
  for (int i = 0; i < n; i++) {
    running += 2;
#pragma omp scan inclusive(running)
    prefix[i] = running;
  }
  CHECK(prefix[n - 1], 2 * n + 1);
  CHECK(running, 2 * n + 1);
}

int main(int argc, char **) {
  run(argc - 1);
  run(argc);
  return verdict();
}
