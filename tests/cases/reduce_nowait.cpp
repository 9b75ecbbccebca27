// Reductions in flight together, through nowait, while one long launch holds its scratch.
#include "parts/check.h"

int main() {
  constexpr int launches = 300;
  static long totals[launches];
  long slow = 0, polls = 0;
  // Team 0 arrives at once and claims the scratch; the last team keeps the launch alive while others come and go.
#pragma omp target teams distribute parallel for reduction(+ : slow, polls) num_teams(2) thread_limit(1) nowait
  for (int i = 0; i < 2; i++) {
    for (volatile int k = 0; k < i * 3000000; k = k + 1)
      polls++;
    slow += i + 1;
  }
  for (int k = 0; k < launches; k++) {
    long &total = totals[k];
#pragma omp target teams distribute parallel for reduction(+ : total) num_teams(2 + k % 40) thread_limit(8) nowait
    for (int i = 0; i < 100 + k; i++)
      total += k;
  }
#pragma omp taskwait
  CHECK(slow, 3);
  CHECK(polls, 3000000);
  for (int k = 0; k < launches; k++)
    CHECK(totals[k], k * (100L + k));
  return verdict();
}
